"""Choosing what to export and where to. No file is replaced without asking."""

import os
import re
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from rich.cells import cell_len, chop_cells
from textual.binding import Binding

from ...engine.errors import LabError
from ...engine.files import write_atomically
from ...engine.work import at_once
from ..drawing.rows import Row, Span, wrap
from ..drawing.segments import Frame
from ..reports.commands import Command
from ..reports.files import as_html, as_json, as_svg, as_text, lesson_page
from ..reports.report import Report
from ..state.frontend import Option
from ..tables import to_csv
from .chooser import Chooser
from .file_picker import FilePicker
from .reader import Reader

if TYPE_CHECKING:
    from ..app import LabApp

SHELL_WORD = re.compile(r"""(?:--[\w-]+ (?!-))?(?:'[^']*'|"[^"]*"|[^ '"])+""")  # a flag stays with its value
OTHER_SUFFIXES = {"html": (".htm",), "txt": (".text", ".md", ".log"), "csv": (".txt",), "sh": (".bash", ".txt")}


def _ask_where(app: "LabApp", suffix: str, make: Callable[[], str], stem: str = "llmlab") -> None:
    encoding = "utf-8-sig" if suffix == "csv" else "utf-8"  # the mark tells spreadsheets that it is UTF-8

    def write(path: Path) -> None:
        saving = at_once(lambda: write_atomically(path, make().encode(encoding)))
        app.wait_for("Saving", saving, lambda _: app.say(f"Saved {path.absolute()}"))

    def accept(path: Path) -> None:
        if os.path.isdir(path) or not os.path.isdir(path.parent):  # noqa: PTH112  (raises nothing on an odd name)
            raise LabError(f"Cannot save as {path}: name a file in a folder that exists.")
        if path.suffix.lower() not in (f".{suffix}", *OTHER_SUFFIXES.get(suffix, ())):  # the .8 of t0.8 is none
            path = path.with_name(f"{path.name}.{suffix}")
        if os.path.lexists(path):
            keep = Option("keep it, and choose another name", partial(_ask_where, app, suffix, make, stem))
            app.choose(f"{path.name} exists", [keep, Option("replace it", partial(write, path))])
        else:
            write(path)

    names = (f"{stem}.{suffix}" if number == 1 else f"{stem}-{number}.{suffix}" for number in count(1))
    app.push_screen(FilePicker("Save as", next(name for name in names if not os.path.lexists(name)), accept))


def export_dialog(app: "LabApp", report: Report, frame: Frame) -> Chooser:
    def of_figures(suffix: str, make: Callable[[], str]) -> None:
        if report.run and (report.run.writing or not report.run.run.stop):
            raise LabError("The answer is not finished. Wait for it, or stop it with s in the Lab.")
        if report.run and report.run.other and not report.run.diff:
            raise LabError("The second model is still reading the text.")
        if not report.rows and suffix != "html":
            raise LabError("This screen has no figures to export yet.")
        _ask_where(app, suffix, make)

    page = (
        "the run, step by step, with sliders for the sampler"
        if report.run
        else "the finding, its picture and its command"
    )
    options = [
        Option("HTML page", partial(of_figures, "html", partial(as_html, report, frame)), page),
        Option("CSV", partial(of_figures, "csv", partial(to_csv, report.rows)), "the figures as a table"),
        Option("JSON", partial(of_figures, "json", partial(as_json, report)), "the figures, for a program"),
        Option("SVG picture", partial(_ask_where, app, "svg", partial(as_svg, frame)), "the whole screen"),
        Option("text", partial(_ask_where, app, "txt", partial(as_text, frame)), "the whole screen"),
    ]
    if (transcript := app.workbench.transcript) and transcript.steps:
        save = partial(_ask_where, app, "html", partial(lesson_page, transcript), "lesson")
        options.append(Option("lesson page", save, f"the steps taken of '{transcript.lesson.title}', answers folded"))
    return Chooser(f"Export: {report.title}", options)


def _shell_lines(command: str, width: int) -> list[Row]:
    """Broken between words with a backslash, so that it also runs when copied from the screen."""
    lines = [""]
    for word in SHELL_WORD.findall(command):
        if lines[-1] and cell_len(f"{lines[-1]}{word} \\") > width:
            lines[-1] += "\\"
            lines.append("")
        lines[-1] += f"{word} "
    return [[Span(piece, "bold")] for line in lines for piece in chop_cells(line.rstrip(), width)]


class CommandReader(Reader):
    """Copying cannot be confirmed, and some terminals drop it, so the command can be read and saved too."""

    BINDINGS = [Binding("s", "save")]

    def __init__(self, command: str, of_pane: Command | None) -> None:
        def lay_out(width: int) -> list[Row]:
            advice = "Sent to the clipboard, if your terminal allows that. Add --json for all the figures."
            rows = [*_shell_lines(command, width), [], *wrap(advice, width, "dim")]
            if of_pane:
                rows += [
                    [],
                    [Span("The focused pane's figures come from:", "dim")],
                    *_shell_lines(of_pane.text(), width),
                ]
            return rows

        super().__init__("The command for this", lay_out, "wide")
        self._command = command

    def hints(self) -> dict[str, str]:
        return {"s": "save to a file", **super().hints()}

    def action_save(self) -> None:
        self.action_close()
        _ask_where(self.app, "sh", lambda: f"{self._command}\n")
