"""Panes of running text, as high as their text."""

from collections.abc import Callable

from ..drawing.picture import Picture
from ..drawing.rows import Row, wrap
from .pane import Pane


class Prose(Pane):
    def __init__(self, name: str, lay_out: Callable[[int], list[Row]]) -> None:
        """`lay_out` is given the width."""
        super().__init__(name)
        self._lay_out = lay_out

    def wanted_height(self, width: int) -> int:
        return len(self._lay_out(width))

    def paint(self, width: int, height: int) -> Picture:
        return Picture("", self._lay_out(width))


class Explanation(Pane):
    """It follows the focus, and the figures as they change."""

    def __init__(self, subject: Callable[[], Pane]) -> None:
        super().__init__("explanation")
        self._subject = subject

    def wanted_height(self, width: int) -> int:
        return len(self._text(width))

    def _text(self, width: int) -> list[Row]:
        return wrap(" ".join(self._subject().explanation().split()), width)

    def paint(self, width: int, height: int) -> Picture:
        readout = "tab: the next pane · d: close · ctrl+p: look up a word"
        return Picture("What this pane shows", self._text(width), readout=readout)
