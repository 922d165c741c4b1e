"""Asking for a text. A text that is refused stays in the box, with the reason under it."""

from collections.abc import Callable, Sequence

from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from ...engine.errors import LabError
from ..text import visible
from .dialog import Dialog
from .text_boxes import TextBox


class Question(Dialog):
    """A dialog with a line of advice, which gives way to the reason for a refusal."""

    BINDINGS = [Binding("ctrl+c", "keep_text")]

    def __init__(self, advice: str) -> None:
        super().__init__()
        self.advice = advice
        self.note = Static(id="note", markup=False)
        self.advise()

    def advise(self, text: str = "", is_refusal: bool = False) -> None:
        self.note.update(visible((text or self.advice)[:400]))
        self.note.set_class(is_refusal, "refusal", update=self.is_mounted)
        self.note.display = bool(text or self.advice)

    def refuse(self, reason: str) -> None:
        self.advise(reason, is_refusal=True)

    def on_text_area_changed(self) -> None:
        if self.note.has_class("refusal"):
            self.advise()

    def submit(self, accept: Callable[[], object]) -> None:
        try:
            accept()
        except LabError as error:
            self.refuse(str(error))
        else:
            self.action_close()

    def action_keep_text(self) -> None:
        self.advise("Here Ctrl+C copies what is selected. Escape closes this box, and then q quits.")


class Editor(Question):
    BINDINGS = [
        Binding("enter", "accept", priority=True),
        Binding("ctrl+j,shift+enter", "new_line", priority=True),
        Binding("ctrl+u", "clear", priority=True),
    ]

    def __init__(
        self, title: str, text: str, accept: Callable[[str], object], advice: str = "", multiline: bool = False
    ) -> None:
        super().__init__(advice)
        self._title = title
        self._accept = accept
        self._multiline = multiline
        self.text_box = TextBox(text, multiline, self.refuse)
        self.set_class(multiline, "wide", update=False)

    def hints(self) -> dict[str, str]:
        new_line = {"ctrl+j": "new line"} if self._multiline else {}
        return {"enter": "accept", "esc": "cancel", **new_line, "ctrl+z": "undo"}

    def compose(self) -> ComposeResult:
        yield self.box(self._title, self.hints(), self.text_box, self.note)

    def on_mount(self) -> None:
        self.text_box.select_if_short()

    def action_accept(self) -> None:
        self.submit(lambda: self._accept(self.text_box.exact_text))

    def action_new_line(self) -> None:
        self.text_box.new_line()

    def action_clear(self) -> None:
        self.text_box.show("")


class PromptEditor(Editor):
    """Up from the first line and down from the last go through earlier prompts."""

    BINDINGS = [Binding("up", "recall(1)", priority=True), Binding("down", "recall(-1)", priority=True)]

    def __init__(
        self,
        text: str,
        accept: Callable[[str], object],
        advice: str,
        multiline: bool,
        earlier: Sequence[str],
        keep_draft: Callable[[str], object],
    ) -> None:
        super().__init__("Prompt", text, accept, advice, multiline)
        self._texts = list(dict.fromkeys([text, *earlier]))
        self._place = 0
        self._keep_draft = keep_draft

    def hints(self) -> dict[str, str]:
        return {"↑": "earlier prompts", **super().hints()}

    def action_recall(self, by: int) -> None:
        box, place = self.text_box, self._place + by
        is_at_edge = box.navigator.is_first_wrapped_line if by > 0 else box.navigator.is_last_wrapped_line
        if place not in range(len(self._texts)) or not is_at_edge(box.cursor_location):
            raise SkipAction
        self._texts[self._place], self._place = box.exact_text, place
        box.show(self._texts[place])

    def action_close(self) -> None:
        if self.text_box.text:
            self._keep_draft(self.text_box.exact_text)
        super().action_close()
