"""The exact tokens, each over its id."""

from functools import partial

from rich.cells import cell_len

from ...bindings import pane_bindings
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, window
from ...reports.commands import command_for
from ...reports.report import Report
from ...state.lab import Lab
from ...text import clip, counted, left, reserving, token_text
from .pane import Column, LabPane

LONGEST_TOKEN = 24  # cells


class Tokens(LabPane):
    BINDINGS = pane_bindings("Lab", {"b": "start token", "C": "chat template", "escape": "back"})

    def __init__(self, lab: Lab) -> None:
        super().__init__("tokens", lab)

    def wheel(self, by: int) -> None:
        self.lab.go_to(self.view.position + 10 * by)

    def wanted_height(self, width: int) -> int:
        return 2 * len(self._laid_out(width))

    def _laid_out(self, width: int) -> list[list[Column]]:
        lines: list[list[Column]] = [[]]
        used = 0
        for position, token in enumerate(self.view.tokens):
            text = clip(reserving(token_text(self.view.label(position))), LONGEST_TOKEN)
            size = max(cell_len(text), len(str(token))) + 1
            if used + size > width or position == self.view.start:
                lines.append([])
                used = 0
            lines[-1].append(Column(position, text, size))
            used += size
        return lines

    def paint(self, width: int, height: int) -> Picture:
        view = self.view
        lines = self._laid_out(width)
        own = next((index for index, line in enumerate(lines) if line and line[-1].position >= view.position), 0)
        shown = window(len(lines), height // 2, own)
        rows: list[Row] = []
        for line in lines[shown.start : shown.stop]:
            rows.append([span for each in line for span in (self._cell(each), Span(" "))])
            rows.append([Span(str(view.tokens[each.position]).ljust(each.width), "dim") for each in line])
        legend = [Span("given", "band"), Span(" "), Span("written", "band accent")]
        return Picture("Tokens and ids", rows, more(shown, len(lines)), self._summary, legend)

    def _cell(self, column: Column) -> Span:
        view = self.view
        ink = "band" if column.position < view.start else "band accent"
        if column.position == view.position:
            ink = "cursor"
        return Span(left(column.text, column.width - 1), ink, partial(self.lab.go_to, column.position))

    @property
    def _summary(self) -> str:
        view = self.view
        counts = f"{counted(view.start, 'token')} given, {len(view.run.steps):,} written"
        return f"{counts}; the window holds {view.model.context:,}."

    def explanation(self) -> str:
        view = self.view
        return (
            f"A model never sees letters, only numbers. Text is cut into tokens, and each has an id, its place in a "
            f"vocabulary of {view.model.vocabulary:,}. {self.token_name} has the id {view.tokens[view.position]}. "
            f"A dot stands for a space, and ↵ for a new line. The window is the most tokens that the model can take "
            f"at once: {view.model.context:,}."
        )

    def report(self) -> Report:
        view = self.view
        rows = [
            {"position": position, "id": token, "text": view.label(position), "written": position >= view.start}
            for position, token in enumerate(view.tokens)
        ]
        return Report.on(view.run.experiment, "Tokens and ids", self._summary, rows, command_for(view.run.experiment))
