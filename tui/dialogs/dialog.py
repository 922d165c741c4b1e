"""What all dialogs have in common."""

from abc import ABC, abstractmethod

from ..drawing.frames import Pane, framed
from ..drawing.rows import Row

Hints = tuple[tuple[str, str], ...]  # keys and what they do, for the footer


class Dialog(ABC):
    hints: Hints = (("esc", "close"),)
    widest = 80
    closed = False

    def close(self) -> None:
        self.closed = True

    def key(self, name: str) -> None:
        """`name` is the character typed, or the name of a key such as "enter"."""
        if name == "escape":
            self.close()

    def paste(self, text: str) -> None:  # noqa: B027  (most dialogs take no text)
        pass

    def draw(self, width: int, height: int) -> list[Row]:
        """As high as its content, within the room given."""
        width = min(width, self.widest)
        pane = self.pane(width - 4, height - 2)
        return framed(lambda *_: pane, width, min(len(pane.rows) + 2, height), focused=True)

    @abstractmethod
    def pane(self, width: int, height: int) -> Pane: ...
