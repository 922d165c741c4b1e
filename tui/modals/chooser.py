"""Choosing from a list that narrows as one types."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from ..drawing.rows import Span, clamp
from ..drawing.segments import styled
from ..state.frontend import Option
from ..text import left, visible
from ..widgets.marked_list import MarkedList
from .dialog import Dialog
from .file_picker import completed
from .text_boxes import LineBox

WIDEST_LABEL = 56


class Chooser(Dialog):
    BINDINGS = [
        Binding("up,shift+tab", "move(-1)", priority=True),
        Binding("down", "move(1)", priority=True),
        Binding("tab", "complete", priority=True),
        Binding("pageup", "move(-10)", priority=True),
        Binding("pagedown", "move(10)", priority=True),
    ]

    def __init__(
        self,
        title: str,
        options: Sequence[Option],
        other: Callable[[str], Option] | None = None,
        advice: str = "type to search",
        start: int = 0,
    ) -> None:
        """`other` makes an option of whatever is typed."""
        super().__init__()
        self._title = title
        self._options = options
        self._other = other
        self._start = start
        self._search = LineBox(placeholder=advice)
        self._list = MarkedList()
        self._detail = Static(id="detail", markup=False)
        self._list.can_focus = False
        self._detail.display = any(option.detail for option in options)
        self._fitting: list[Option] = []

    def compose(self) -> ComposeResult:
        hints = {"↑↓": "choose", "enter": "accept", "esc": "cancel"}
        yield self.box(self._title, hints, self._search, self._list, self._detail)

    def on_mount(self) -> None:
        self._narrow(self._start)

    def on_input_changed(self) -> None:
        self._narrow(0 if self._search.value else self._start)

    def _narrow(self, highlighted: int) -> None:
        typed = self._search.value.strip()
        words = typed.lower().split()
        found = [each for each in self._options if all(word in f"{each.label} {each.note}".lower() for word in words)]
        found.sort(
            key=lambda option: (option.label.lower() != typed.lower(), typed.lower() not in option.label.lower())
        )
        if self._other and typed and all(option.label != typed for option in found):
            found.append(self._other(typed))
        self._fitting = found
        width = min(max((cell_len(visible(option.label)) for option in found), default=0), WIDEST_LABEL)
        rows = [[Span(f"  {left(visible(each.label), width)}"), Span(f"  {each.note}", "dim")] for each in found]
        self._list.set_options(styled(row, self.app.theme) for row in rows or [[Span("  Nothing fits.", "dim")]])
        self._list.highlighted = highlighted if found else None

    def action_move(self, by: int) -> None:
        if self._list.highlighted is not None:
            self._list.highlighted = clamp(self._list.highlighted + by, 0, len(self._fitting) - 1)

    def action_complete(self) -> None:
        """Where a path can be typed, tab completes it."""
        if self._other and self._search.value:
            self._search.value = completed(self._search.value)
            self._search.action_end()
        else:
            self.action_move(1)

    def on_option_list_option_highlighted(self) -> None:
        if self._list.highlighted is not None and self._fitting:
            self._detail.update(visible(self._fitting[self._list.highlighted].detail))

    def on_input_submitted(self) -> None:
        self.on_option_list_option_selected()

    def on_option_list_option_selected(self) -> None:
        if self._list.highlighted is not None and self._fitting and self.is_active:
            self.action_close()
            self.app.attempt(self._fitting[self._list.highlighted].act)
