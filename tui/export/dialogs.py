"""Choosing what to export and where to. No file is replaced without asking."""

import os
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import count
from pathlib import Path

from ...engine.errors import LabError
from ...engine.files import write_atomically
from ...engine.generation.run import Run
from ...engine.transformer.config import Head
from ...engine.work import at_once
from ..dialogs.chooser import Chooser, Option
from ..dialogs.editor import PathEditor
from ..dialogs.reader import Reader
from ..drawing.rows import Row, Span, wrap
from ..keys import key_name
from ..screens import Screens
from ..state.desk import Desk
from ..tables import to_csv
from .files import as_html, as_json, as_svg, as_text
from .shell import command_for

Maker = Callable[[], str]
OTHER_SUFFIXES = {"html": (".htm",), "txt": (".text", ".md", ".log"), "csv": (".txt",), "sh": (".bash", ".txt")}


def _ask_where(desk: Desk, suffix: str, make: Maker, encoding: str = "utf-8") -> None:
    def write(path: Path) -> None:
        saving = at_once(lambda: write_atomically(path, make().encode(encoding)))
        desk.wait_for("Saving", saving, lambda _: desk.say(f"Saved {path.absolute()}"))

    def accept(path: Path) -> None:
        if os.path.isdir(path) or not os.path.isdir(path.parent):  # noqa: PTH112  (raises nothing on an odd name)
            raise LabError(f"Cannot save as {path}: name a file in a folder that exists.")
        if path.suffix.lower() not in (f".{suffix}", *OTHER_SUFFIXES.get(suffix, ())):  # the .8 of t0.8 is none
            path = path.with_name(f"{path.name}.{suffix}")
        if os.path.lexists(path):
            keep = Option("keep it, and choose another name", partial(_ask_where, desk, suffix, make, encoding))
            desk.open(Chooser(f"{path} exists", [keep, Option("replace it", partial(write, path))]))
        else:
            write(path)

    names = (f"llmlab{f'-{n}' * (n > 1)}.{suffix}" for n in count(1))
    desk.open(PathEditor("Save as", next(name for name in names if not os.path.lexists(name)), accept))


def export_dialog(screens: Screens, rows: list[Row], theme: str) -> Chooser:
    ask = partial(_ask_where, screens.desk)

    def of_run(suffix: str, make: Callable[[Run, list[Head]], str]) -> None:
        if screens.session.writing or not screens.session.run.stop:
            raise LabError("The answer is not finished. Wait for it, or stop it with s in the Lab.")
        ask(suffix, partial(make, screens.session.run, list(screens.lab.view().choices.rows)))

    def of_table() -> None:
        if not (table := screens.current.table()):
            raise LabError("This screen has no table to export yet.")
        ask("csv", partial(to_csv, table), "utf-8-sig")  # the mark tells spreadsheets that it is UTF-8

    options = [
        Option(
            "HTML page",
            partial(of_run, "html", partial(as_html, cursor=screens.lab.choices.cursor)),
            "the run, to send: text, bars and attention",
        ),
        Option("SVG picture", partial(ask, "svg", partial(as_svg, rows, theme)), "this screen"),
        Option("text", partial(ask, "txt", partial(as_text, rows)), "this screen"),
        Option("JSON", partial(of_run, "json", as_json), "the run, step by step"),
        Option("CSV", of_table, "this screen's table"),
    ]
    return Chooser("Export", options)


class CommandReader(Reader):
    """Copying cannot be confirmed, and some terminals drop it, so the command can be read and saved too."""

    hints = (("s", "save to a file"), ("↑↓", "scroll"), ("esc", "close"))

    def __init__(self, desk: Desk, command: str) -> None:
        def lay_out(width: int) -> list[Row]:
            advice = "Sent to the clipboard, if your terminal allows that. Add --json for all the figures."
            return [*wrap([Span(command, "bold")], width), [], *wrap(advice, width, "dim")]

        super().__init__("The command for this run", lru_cache(1)(lay_out), widest=120)
        self._save = partial(_ask_where, desk, "sh", lambda: f"{command}\n")

    def key(self, name: str) -> None:
        if key_name(name) == "s":
            self._save()
        super().key(name)


def command_dialog(screens: Screens, copy: Callable[[str], object]) -> Reader:
    command = command_for(screens.session.experiment)
    copy(command)
    return CommandReader(screens.desk, command)
