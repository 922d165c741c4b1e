"""Textual's terminal driver, made to survive stray bytes and a terminal that goes away."""

import codecs
import os
import select
import signal
from contextlib import suppress

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver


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
        """Clicks and the wheel only. Reports of every movement would load a slow link for nothing."""
        self.write("\x1b[?1000h\x1b[?1006h")

    def run_input_thread(self) -> None:
        parser, decoder = XTermParser(), codecs.getincrementaldecoder("utf-8")("ignore")
        while not self.exit_event.is_set():
            messages = []
            if select.select([self.fileno], [], [], 0.05)[0]:
                data = b""
                with suppress(OSError):
                    data = os.read(self.fileno, 4096)
                if not data:  # the link dropped, whether or not a SIGHUP says so
                    os.kill(os.getpid(), signal.SIGHUP)
                    return
                if text := decoder.decode(data):
                    messages = list(parser.feed(text))
            for message in (*messages, *parser.tick()):
                self.process_message(message)
