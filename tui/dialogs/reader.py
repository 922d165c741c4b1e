"""A text to read, which scrolls if it must."""

from collections.abc import Callable

from ..drawing.frames import Pane, more
from ..drawing.rows import Row, clamp
from .dialog import Dialog, Hints


class Reader(Dialog):
    hints: Hints = (("↑↓", "scroll"), ("esc", "close"))

    def __init__(self, title: str, lay_out: Callable[[int], list[Row]], widest: int = 80) -> None:
        self._title, self._lay_out, self.widest = title, lay_out, widest
        self._first = 0

    def key(self, name: str) -> None:
        moves = {"up": -1, "down": 1, "pageup": -15, "pagedown": 15, " ": 15, "home": -(10**6), "end": 10**6}
        self._first += moves.get(name, 0)
        if name in ("escape", "enter", "q", "й", "?"):
            self.close()

    def pane(self, width: int, height: int) -> Pane:
        rows = self._lay_out(width)
        self._first = clamp(self._first, 0, len(rows) - height)
        shown = range(self._first, min(self._first + height, len(rows)))
        return Pane(self._title, rows[shown.start : shown.stop], more(shown, len(rows)))
