"""What the four screens have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial

from .drawing.frames import Painter, framed
from .drawing.rows import Row
from .state.desk import Desk
from .state.session import Session

Footer = Mapping[str, str]  # the beginnings of actions, as `keys.hint` takes them, to labels


class Page(ABC):
    """A key calls the method `do_<action>`. See `keys.py`."""

    name: str

    def __init__(self, desk: Desk, session: Session) -> None:
        self.desk, self.session = desk, session
        self.focus = ""
        self.spotlight = ""  # the pane that a lesson speaks of; it must be in view

    @abstractmethod
    def draw(self, width: int, height: int) -> list[Row]: ...

    @abstractmethod
    def footer(self) -> Footer: ...

    @abstractmethod
    def stops(self) -> Sequence[str]:
        """The panes that tab goes through."""

    @abstractmethod
    def table(self) -> list[dict[str, object]]:
        """What this screen shows, as rows for a spreadsheet."""

    def leave(self) -> None:  # noqa: B027
        """Drop work that only this screen wants."""

    def forget_model(self) -> None:  # noqa: B027
        """Another model is open. Keep nothing that holds the last one in memory."""

    def do_focus(self, direction: str) -> None:
        stops = list(self.stops())
        self.focus = stops[(stops.index(self.focus) + int(direction)) % len(stops) if self.focus in stops else 0]

    def frame(self, name: str, paint: Painter, width: int, height: int) -> list[Row]:
        take = partial(setattr, self, "focus", name) if name in self.stops() else tuple
        return framed(paint, width, height, focused=name == self.focus, click=take)


def is_roomy(width: int, height: int) -> bool:
    return width >= 120 and height >= 34
