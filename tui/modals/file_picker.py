"""Asking for a file: a name that completes itself, over a tree of the folder that it names."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import DirectoryTree
from textual.widgets.directory_tree import DirEntry
from textual.widgets.tree import TreeNode

from ...engine.errors import LabError
from ..text import visible
from .editor import Question
from .text_boxes import LineBox

MOST_FILES = 500  # that the tree lists of one folder


def as_path(typed: str) -> Path:
    """Terminals put quotes around a file that is dropped on them."""
    name = typed.strip().strip("'\"")
    if not name or "\0" in name or len(name) > 1000:
        raise LabError("Type the name of a file.")
    return Path.home() / name[2:] if name.startswith("~/") else Path(name)


def _fits(path: Path, start: str) -> bool:
    return path.name.startswith(start) and (bool(start) or not path.name.startswith("."))


def completed(typed: str) -> str:
    """As far as the names that begin so agree."""
    folder, slash, start = typed.rpartition("/")
    try:
        fitting = [path for path in as_path(folder + slash or ".").iterdir() if _fits(path, start)]
        names = [f"{path.name}/" if path.is_dir() else path.name for path in fitting]
    except (OSError, LabError):
        return typed
    return folder + slash + visible(os.path.commonprefix(names) or start)


class Files(DirectoryTree):
    ICON_NODE_EXPANDED, ICON_NODE, ICON_FILE = "▾ ", "▸ ", "  "
    start = ""  # of the names that are listed in the top folder

    def filter_paths(self, paths: Iterable[Path]) -> Iterable[Path]:
        top = Path(self.path).resolve()
        return islice((path for path in paths if _fits(path, self.start if path.parent == top else "")), MOST_FILES)

    def process_label(self, label: str | Text) -> Text:
        return Text(visible(label)) if isinstance(label, str) else label

    def render_label(self, node: TreeNode[DirEntry], base_style: Style, style: Style) -> Text:
        folder_icon = self.ICON_NODE_EXPANDED if node.is_expanded else self.ICON_NODE
        icon = folder_icon if node.allow_expand else self.ICON_FILE
        return Text.assemble((icon, base_style), (str(node.label), style))


class FilePicker(Question):
    AUTO_FOCUS = "LineBox"
    BINDINGS = [Binding("tab", "complete", priority=True), Binding("down", "browse")]

    def __init__(self, title: str, name: str, accept: Callable[[Path], object]) -> None:
        super().__init__("")
        self._title, self._accept, self._suggested = title, accept, name
        self._name_box = LineBox(name, "type a file's name or path")
        self._files = Files(".")
        self._files.show_root = False

    def compose(self) -> ComposeResult:
        hints = {"enter": "accept", "tab": "complete", "↓": "browse", "esc": "cancel"}
        yield self.box(self._title, hints, self._name_box, self.note, self._files)

    def _folder_and_start(self) -> tuple[str, str]:
        folder, slash, start = self._name_box.value.rpartition("/")
        return folder + slash, start

    def on_input_changed(self) -> None:
        folder, start = self._folder_and_start()
        self.advise()
        self._files.visible = False
        with suppress(OSError, LabError):
            if (path := as_path(folder or ".")).is_dir():  # a tree whose root is no folder would select it as a file
                self._files.start = "" if self._name_box.value == self._suggested else start
                self._files.path, self._files.visible = path, True

    def action_complete(self) -> None:
        self._name_box.value = completed(self._name_box.value)
        self._name_box.focus()
        self._name_box.action_end()

    def action_browse(self) -> None:
        self._files.focus()
        self._files.cursor_line = 0

    def on_input_submitted(self) -> None:
        self.submit(lambda: self._accept(as_path(self._name_box.value)))

    def on_directory_tree_file_selected(self, event: DirectoryTree.FileSelected) -> None:
        if event.node is not self._files.root:
            self.submit(lambda: self._accept(event.path))
