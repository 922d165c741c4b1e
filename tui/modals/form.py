"""Asking for several texts at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.widgets import Static

from .editor import Question
from .text_boxes import TextBox


class Field(NamedTuple):
    label: str
    text: str
    advice: str  # shown while it has the focus
    multiline: bool = False


class Form(Question):
    BINDINGS = [
        Binding("enter", "accept", priority=True),
        Binding("tab,down", "move(1)", priority=True),
        Binding("shift+tab,up", "move(-1)", priority=True),
        Binding("ctrl+j,shift+enter", "new_line", priority=True),
        Binding("ctrl+u", "clear", priority=True),
    ]

    def __init__(self, title: str, fields: Sequence[Field], accept: Callable[..., object], first: int = 0) -> None:
        """`accept` is given each field's text."""
        super().__init__(fields[first].advice)
        self._title = title
        self._fields = fields
        self._accept = accept
        self._place = first
        self._boxes = [TextBox(field.text, field.multiline, self.refuse) for field in fields]

    def compose(self) -> ComposeResult:
        width = max(len(field.label) for field in self._fields) + 2
        lines = [
            HorizontalGroup(Static(field.label.ljust(width), classes="label"), box)
            for field, box in zip(self._fields, self._boxes, strict=True)
        ]
        yield self.box(self._title, {"tab": "next field", "enter": "accept", "esc": "cancel"}, *lines, self.note)

    def on_mount(self) -> None:
        self.action_move(0)

    def action_move(self, by: int) -> None:
        left = self._boxes[self._place]
        left.move_cursor(left.document.end)
        self._enter((self._place + by) % len(self._boxes))
        self._boxes[self._place].select_if_short()
        self.set_focus(self._boxes[self._place])

    def _enter(self, place: int) -> None:
        self._place, self.advice = place, self._fields[place].advice
        self.advise()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """A click can move it too."""
        if self.focused in self._boxes and self.focused is not self._boxes[self._place]:
            self._enter([box is self.focused for box in self._boxes].index(True))

    def action_accept(self) -> None:
        self.submit(lambda: self._accept(*(box.exact_text for box in self._boxes)))

    def action_new_line(self) -> None:
        self._boxes[self._place].new_line()

    def action_clear(self) -> None:
        self._boxes[self._place].show("")
