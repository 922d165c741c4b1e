"""The cursor's own row of attention for each head, under the text that it looks at."""

import math

from ....engine.transformer.config import Head
from ...bindings import pane_bindings
from ...drawing.inks import heat
from ...drawing.marks import column_legend
from ...drawing.picture import Picture, more
from ...drawing.rows import Span, clamp, fit, wrap
from ...reports.commands import attention_command
from ...reports.report import Report
from ...state.lab import Lab
from .head_rows import HeadRows
from .pane import NOT_YET, Column

TITLE = "Where each head looks from here"
TOP_WIDTH = 6


class Gaze(HeadRows):
    BINDINGS = pane_bindings("Lab", {"up down": "head", "v": "matrix", "space": "switch", "enter": ""})

    def __init__(self, lab: Lab) -> None:
        super().__init__("gaze", lab)

    def _columns_in_view(self, room: int) -> list[Column]:
        """Up to the cursor, or else around where the chosen head looks."""
        view = self.view
        least_width = clamp(room // (view.position + 1), 1, 4) if view.model.writes_characters else 1
        columns = self.columns(range(view.position, -1, -1), room, least_width)[::-1]
        target = view.looks_at(view.choices.head, view.position)
        if target and columns and target[0] < columns[0].position:
            return self.columns(range(max(target[0] - 4, 0), view.position), room, least_width)
        return columns

    def _full_height(self, heads: list[Head]) -> float:
        """One scale for all strips, in steps of a tenth, so that a small weight never looks large."""
        targets = [self.view.looks_at(head, self.view.position) for head in heads]
        return math.ceil(10 * max((target[1] for target in targets if target), default=1) - 1e-6) / 10 or 0.1

    def paint(self, width: int, height: int) -> Picture:
        view = self.view
        heads = self.heads_in(height - 1)
        if not heads or not view.run.steps:
            return Picture(TITLE, wrap(NOT_YET, width, "dim"))
        room = width - self.label_width - TOP_WIDTH
        full = self._full_height(heads)
        columns = self._columns_in_view(room)
        marks = {view.position: "cursor"}
        if target := view.looks_at(view.choices.head, view.position):
            marks[target[0]] = "target"
        names = fit(self.column_names(columns, marks), room)
        rows = [[Span(" " * self.label_width), *names, Span("most".rjust(TOP_WIDTH), "dim")]]
        for head in heads:
            row = view.weights(head, view.position)
            target = view.looks_at(head, view.position)
            fractions = [
                None if row is None or each.position >= len(row) else float(row[each.position]) / full
                for each in columns
            ]
            *upper, lowest = self.strip(head, columns, fractions, (height - 1) // len(heads))
            top = Span(f"{target[1]:{TOP_WIDTH}.0%}" if target else "", "dim")
            rows += [*upper, [*fit(lowest, width - TOP_WIDTH), top]]
        shown = range(columns[0].position, columns[-1].position + 1) if columns else range(0)
        legend = column_legend("0", f"{full:.0%}", heat)
        return Picture(TITLE, rows, more(shown, view.position + 1), self._finding, legend)

    @property
    def _finding(self) -> str:
        head = self.view.choices.head
        target = self.view.looks_at(head, self.view.position)
        if not target:
            return ""
        most = f"{head} looks most at {self.target_name(target[0])}, with {target[1]:.0%}."
        return f"{most} {self.first_token_remark()}".strip()

    def explanation(self) -> str:
        if not self._finding:
            return NOT_YET
        return (
            f"This is the one step that chose {self.token_name}. Each strip is one head's attention weights, under "
            f"the earlier text that they fall on, and a head's weights add up to 100%. {self._finding} A head takes "
            "in information from where it looks. That does not prove that it matters: switch it off to find out."
        )

    def report(self) -> Report:
        view = self.view
        weights = {str(head): view.weights(head, view.position) for head in view.choices.rows}
        rows = [
            {"position": position, "text": view.label(position)}
            | {head: float(row[position]) for head, row in weights.items() if row is not None}
            for position in range(view.position)
        ]
        command = attention_command(view.run)
        return Report.on(view.run.experiment, f"Attention at {self.token_name}", self._finding, rows, command)
