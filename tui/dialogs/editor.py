"""Asking for a text. A text that is refused stays in the box, with the reason under it."""

from collections.abc import Callable
from os.path import commonprefix
from pathlib import Path

from ...engine.errors import LabError
from ...engine.models.model import MAX_PROMPT_CHARACTERS
from ..drawing.frames import Pane
from ..drawing.rows import wrap
from .caret import Typing
from .dialog import Dialog

NEWLINE = "\n"


class Editor(Dialog):
    def __init__(
        self,
        title: str,
        text: str,
        accept: Callable[[str], object],
        advice: str = "",
        multiline: bool = False,
        append: bool = False,
    ) -> None:
        self._title, self._accept, self._advice, self._multiline = title, accept, advice, multiline
        self._typing, self._error = Typing(text), ""
        self._typing.selected &= not append
        self.hints = (("enter", "accept"), ("esc", "cancel"), ("ctrl+u", "clear"))
        if multiline:
            self.hints += (("ctrl+j", "new line"),)
            self.widest = 120

    def key(self, name: str) -> None:
        self._error = ""
        if name == "enter":
            try:
                self._accept(self._typing.text)
                self.close()
            except LabError as error:
                self._error = str(error)
        elif name == "ctrl+j":
            self.paste("\n")
        else:
            super().key(name)
            self._typing.key(name)

    def paste(self, text: str) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if len(self._typing.text) + len(text) > MAX_PROMPT_CHARACTERS:
            self._error = f"That is {len(text):,} characters; the limit is {MAX_PROMPT_CHARACTERS:,} in all."
        else:
            self._typing.insert(text if self._multiline else text.strip("\n").replace("\n", " "))

    def pane(self, width: int, height: int) -> Pane:
        below = wrap(self._error, width, "bad") if self._error else wrap(self._advice, width, "dim")
        below = [[], *below[:5]] if self._error or self._advice else []
        text = self._typing.text
        place = f"line {text.count(NEWLINE, 0, self._typing.caret) + 1} of {text.count(NEWLINE) + 1}" * (
            NEWLINE in text
        )
        return Pane(self._title, self._typing.rows(width, height - len(below)) + below, place)


class PathEditor(Editor):
    """An editor that lists the files that fit, and completes their names on tab."""

    def __init__(self, title: str, text: str, accept: Callable[[Path], object]) -> None:
        super().__init__(title, text, lambda typed: accept(as_path(typed)))
        self.hints += (("tab", "complete"),)
        self._list()

    def _list(self) -> list[str]:
        folder, slash, start = self._typing.text.rpartition("/")
        try:
            paths = as_path(folder + slash or ".").iterdir()
            fitting = [p for p in paths if p.name.startswith(start) and (start or not p.name.startswith("."))]
            names = sorted(path.name + "/" * path.is_dir() for path in fitting[:2000])
        except (OSError, LabError):
            names = []
        self._advice = "   ".join(names[:40])
        return [folder + slash + name for name in names]

    def key(self, name: str) -> None:
        if name == "tab":
            self._typing = Typing(commonprefix(self._list()) or self._typing.text)
            self._typing.selected = False
        super().key(name)
        self._list()


def as_path(typed: str) -> Path:
    """Terminals put quotes around a file that is dropped on them."""
    name = typed.strip().strip("'\"")
    if not name or "\0" in name or len(name) > 1000:
        raise LabError("Type the name of a file.")
    return Path.home() / name[2:] if name.startswith("~/") else Path(name)
