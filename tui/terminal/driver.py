"""Textual's terminal driver, made to survive stray bytes and a terminal that goes away."""

import os
import select
import signal
import time
from contextlib import suppress

from textual.drivers.linux_driver import LinuxDriver

from .reading import ESCAPE_SECONDS, InputReader


class _Forgiving:
    """The terminal as a file that raises nothing. If the writing thread died, the app would block on it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def write(self, text: str) -> None:
        data = text.encode(errors="replace")
        with suppress(OSError):
            while data:
                data = data[os.write(self._descriptor, data) :]

    def flush(self) -> None:
        pass

    def fileno(self) -> int:
        return self._descriptor


class SturdyDriver(LinuxDriver):
    def start_application_mode(self) -> None:
        self._file = _Forgiving(2)  # type: ignore[assignment]
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def _enable_mouse_support(self) -> None:
        """Clicks, drags and the wheel. Reports of every movement would load a slow link for nothing."""
        self.write("\x1b[?1000h\x1b[?1002h\x1b[?1006h")

    def _disable_mouse_support(self) -> None:
        self.write("\x1b[?1002l")
        super()._disable_mouse_support()

    def _query_in_band_window_resize(self) -> None:
        """A terminal that has this would be asked to report the mouse in pixels, and cells are enough."""

    def run_input_thread(self) -> None:
        reader = InputReader()
        while not self.exit_event.is_set():
            data = b""
            if select.select([self.fileno], [], [], ESCAPE_SECONDS)[0]:
                with suppress(OSError):
                    data = os.read(self.fileno, 65536)
                if not data:  # the link dropped, whether or not a SIGHUP says so
                    os.kill(os.getpid(), signal.SIGHUP)
                    return
            for message in reader.feed(data, time.monotonic()):
                self.process_message(message)
