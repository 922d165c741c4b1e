"""How both programs begin and end."""

import io
import os
import sys
from collections.abc import Callable

from ..engine.errors import LabError
from .text import visible


def run_program(name: str, body: Callable[[], int | None]) -> int:
    """The exit status of an entry point. A user's mistake is one line on standard error and status 2."""
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")  # its plain downloads report progress and can be cancelled
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = body()
        sys.stdout.flush()
    except LabError as error:
        print(f"{name}: {visible(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again on exit
        return 141
    return status or 0
