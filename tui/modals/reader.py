"""A text to read, which scrolls if it must."""

from collections.abc import Callable
from functools import lru_cache

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll

from ..drawing.rows import Row
from ..widgets.prose import Prose
from .dialog import Dialog


class Reader(Dialog):
    BINDINGS = [Binding("enter,q,?", "close"), Binding("space", "page_down")]

    def __init__(self, title: str, lay_out: Callable[[int], list[Row]], classes: str = "") -> None:
        """`lay_out` is given the width."""
        super().__init__(classes=classes)
        self._title = title
        self._page = VerticalScroll(Prose("text", lru_cache(2)(lay_out)))

    def hints(self) -> dict[str, str]:
        return {"↑↓": "scroll", "esc": "close"}

    def compose(self) -> ComposeResult:
        yield self.box(self._title, self.hints(), self._page)

    def action_page_down(self) -> None:
        self._page.action_page_down()
