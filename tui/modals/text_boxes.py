"""Textual's text boxes, made safe for any text."""

import re
from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.widgets import Input, TextArea

from ...engine.models.model import MAX_PROMPT_CHARACTERS
from ..text import visible

FIRST_STAND_IN = 0xF0000  # a plane of code points that are for private use
STAND_IN = re.compile("[\U000f0000-\U0010ffff]")
LONGEST_LINE = 4000
SHORT_TEXT = 80  # characters


class LineBox(Input):
    """For a search or a file's name."""

    def __init__(self, text: str = "", placeholder: str = "") -> None:
        super().__init__(text, placeholder, compact=True)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        event.text = visible(" ".join(event.text[:LONGEST_LINE].splitlines()).strip())


class TextBox(TextArea):
    """A control character would act on the terminal, or be taken for a line's end. Inside, each has a stand-in."""

    def __init__(self, text: str, multiline: bool, complain: Callable[[str], object]) -> None:
        self._originals: dict[str, str] = {}  # by their stand-ins
        self._stand_ins: dict[str, str] = {}
        self._multiline, self._complain = multiline, complain
        super().__init__(self._tamed(text), compact=True, highlight_cursor_line=False)
        self.cursor_blink = self.match_cursor_bracket = False

    @property
    def exact_text(self) -> str:
        return self.text.translate(str.maketrans(self._originals))

    def show(self, text: str) -> None:
        """In place of all that is there. It can be undone."""
        self.move_cursor(self.replace(self._tamed(text), (0, 0), self.document.end).end_location)

    def select_if_short(self) -> None:
        """Then typing replaces it. A list that ends in a comma is there to be added to."""
        self.move_cursor(self.document.end)
        if len(self.text) <= SHORT_TEXT and "\n" not in self.text and not self.text.endswith(", "):
            self.select_all()

    def new_line(self) -> None:
        if self._multiline:
            self.replace("\n", *self.selection, maintain_selection_offset=False)

    def _tamed(self, text: str) -> str:
        for character in set(text) - {"\n", "\t", *self._stand_ins}:
            if visible(character, attached=True) != character:
                stand_in = self._stand_ins[character] = chr(FIRST_STAND_IN + len(self._stand_ins) % 2**17)
                self._originals[stand_in] = character
        return text.translate(str.maketrans(self._stand_ins))

    def get_line(self, line_index: int) -> Text:
        return Text(STAND_IN.sub("�", self.document.get_line(line_index)), end="", no_wrap=True)

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        text = event.text.replace("\r\n", "\n").replace("\r", "\n")
        if len(self.text) + len(text) > MAX_PROMPT_CHARACTERS:
            event.prevent_default()
            self._complain(f"That is {len(text):,} characters; the limit is {MAX_PROMPT_CHARACTERS:,} in all.")
        else:
            event.text = self._tamed(text if self._multiline else text.strip("\n").replace("\n", " "))
