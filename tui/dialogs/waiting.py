"""A progress box."""

from collections.abc import Callable

from ..drawing.frames import Pane
from ..drawing.marks import progress
from .dialog import Dialog


class Waiting(Dialog):
    hints = (("esc", "cancel"),)
    widest = 60

    def __init__(self, title: str, cancel: Callable[[], object]) -> None:
        self._title, self._cancel, self._fraction = title, cancel, 0.0

    def advance(self, fraction: float) -> None:
        self._fraction = fraction

    def key(self, name: str) -> None:
        if name == "escape":
            self._cancel()
            self.close()

    def pane(self, width: int, height: int) -> Pane:
        return Pane(
            self._title, [[], progress(self._fraction, width - 5), []], readout=getattr(self._fraction, "text", "")
        )
