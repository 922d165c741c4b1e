"""How both programs begin and end."""

import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..engine.errors import explain
from .text import visible


@contextmanager
def handling_signals(names: tuple[str, ...], handle: Callable[[int], object]) -> Iterator[None]:
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]  # as under nohup
    before = {number: signal.signal(number, lambda caught, _: handle(caught)) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def run_program(name: str, body: Callable[[], int | None]) -> int:
    """The exit status of an entry point. A user's mistake is one line on standard error and status 2."""
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")  # its plain downloads report progress and can be cancelled
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if sys.stdout is None:
        print(f"{name}: Standard output is closed.", file=sys.stderr)
        return 2
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Leaving by an exception lets the work under way clear up after itself.
        with handling_signals(("SIGTERM", "SIGHUP"), lambda number: sys.exit(128 + number)):
            status = body()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        _drop_output()
        return 141
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        print(f"{name}: {visible(message)}", file=sys.stderr)
        return 2
    return status or 0


def _drop_output() -> None:
    """Or Python would try to write it again on exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
