"""Printing for a person or for a program, and progress while they wait."""

import json
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from rich.cells import cell_len

from ...engine.work import Work, finish
from ..text import RESERVED, bar, clip, left, reserving, right, visible

Result = TypeVar("Result")
BAR_WIDTH = 24


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, allow_nan=False))


def remark(text: str) -> None:
    """A line beside the result, which a pipe does not carry."""
    if text:
        print(f"({visible(text)})", file=sys.stderr)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> None:
    """`align` has an l or an r for each column. Cells must be visible text already."""
    widths = [max(cell_len(reserving(row[at])) for row in (header, *rows)) for at in range(len(header))]
    for row in (header, *rows):
        cells = ((left if side == "l" else right)(c, w) for c, w, side in zip(row, widths, align, strict=True))
        print("  ".join(cells).replace(RESERVED, "").rstrip())


def meter(fraction: float, width: int = BAR_WIDTH) -> str:
    drawn = bar(fraction, width).rstrip()
    return drawn if sys.stdout.encoding.lower().startswith("utf") else "#" * drawn.count("█")


class StatusLine:
    """One line on standard error that is written over. Only on a terminal, and only once the wait is felt."""

    def __init__(self) -> None:
        self._due = time.monotonic() + 0.3
        self._shown = False

    def show(self, label: str, fraction: float) -> None:
        if sys.stderr.isatty() and time.monotonic() >= self._due:
            self._due = time.monotonic() + 0.1
            self._shown = True
            line = f"{fraction:4.0%} {meter(fraction, 16):16}| {visible(label)}"
            print(f"\r{clip(line, shutil.get_terminal_size().columns - 1)}\x1b[K", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._shown = False


@contextmanager
def status_line() -> Iterator[StatusLine]:
    line = StatusLine()
    try:
        yield line
    finally:
        line.clear()


def wait_for(work: Work[Result], label: str) -> Result:
    with status_line() as line:
        return finish(work, lambda fraction: line.show(getattr(fraction, "text", label), fraction))
