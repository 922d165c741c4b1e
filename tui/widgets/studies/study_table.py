"""A study's finding, and its table with a bar beside each charted figure."""

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import DataTable

from ....engine.studies.catalog import STUDIES
from ....engine.studies.table import Table
from ...drawing.inks import series
from ...drawing.marks import progress, spaced_bar
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, wrap
from ...drawing.segments import styled
from ...reports.commands import Command
from ...reports.report import Report
from ...state.studies import Studies
from ...tables import bar_fraction, heading
from ...text import left, right, visible
from ..pane import Pane
from ..prose import Prose

LEAST_BAR, LEAST_WORDS = 4, 8  # cells


class Figures(DataTable[Text]):
    """Left and right go from pane to pane, and home and end to the first and the last row."""

    BINDINGS = [
        Binding("enter", "select_cursor", "answers", key_display="enter"),
        Binding("up", "cursor_up", "choose", key_display="↑↓"),
        Binding("left", "screen.across(-1)", show=False),
        Binding("right", "screen.across(1)", show=False),
        Binding("home", "scroll_top", show=False),
        Binding("end", "scroll_bottom", show=False),
    ]


class StudyTable(Pane):
    def __init__(self, studies: Studies, side: int) -> None:
        super().__init__("other" if side else "table")
        self._studies, self.side = studies, side
        self._finding = Prose("finding", self._finding_rows)
        self._figures = Figures(cursor_type="row", cell_padding=0, cursor_foreground_priority="renderable")
        self._filled_with: object = None
        self._followed: int | None = None  # the cursor follows the state's row only if something else has changed that

    def compose(self) -> ComposeResult:
        yield self._finding
        yield self._figures

    @property
    def focus_target(self) -> Widget:
        return self._figures

    @property
    def _table(self) -> Table | None:
        return self._studies.result(self.side) if self.side < len(self._studies.models) else None

    def _finding_rows(self, width: int) -> list[Row]:
        studies = self._studies
        if self.side >= len(studies.models):
            return []
        if self._table:
            return [] if studies.withholds_finding else wrap(self._table.finding, width, "mark")
        if studies.is_stopped:
            return [[Span("Stopped. Enter runs it.", "dim")]]
        lookup = studies.lookups[self.side]
        if obstacle := STUDIES[studies.name].obstacle(studies.models[self.side]) or lookup.error:
            return wrap(f"{obstacle} m chooses another model.", width, "dim")
        if studies.awaits_start(self.side):
            return wrap("On a model of this size it takes long. Enter runs it.", width, "dim")
        return [progress(lookup.progress or 0, min(width - 5, 50))]

    def paint(self, width: int, height: int) -> Picture:
        studies = self._studies
        if self.side >= len(studies.models):
            return Picture("")
        question = STUDIES[studies.name].question
        name = studies.models[self.side].name
        title, readout = (name, question) if studies.other else (question, f"Measured on {name}.")
        if not self._table:
            return Picture(title, readout="Working. Escape stops." if studies.lookups[self.side].is_working else "")
        return Picture(title, readout=readout)

    def redraw(self) -> None:
        table, width = self._table, self.size.width - 1  # one cell is kept for a scroll bar
        if self._filled_with != (content := (table and table.rows, width, self.app.theme)):
            self._filled_with, self._followed = content, None
            self._figures.clear(columns=True)
            if table and width > 0:
                self._fill(table, width)
        if table and self._figures.row_count and self._followed != self._studies.row:
            self._followed = self._studies.row
            self._figures.move_cursor(row=self._studies.row_in(table))
        self._finding.redraw()
        super().redraw()

    def on_resize(self) -> None:
        self.redraw()

    def _fill(self, table: Table, width: int) -> None:
        first = next(iter(table.rows[0]))
        texts = {first: [visible(table.name(row)) for row in table.rows]}
        texts |= {field: [visible(table.shown(row, field)) for row in table.rows] for field in table.forms}
        words = [field for field in texts if field == first or isinstance(table.rows[0][field], str)]
        sizes = {field: max(len(field), *map(cell_len, column)) for field, column in texts.items()}
        room = width - len(sizes) - len(table.chart)
        while sum(sizes.values()) + LEAST_BAR * len(table.chart) > room:
            if sizes[widest := max(words, key=sizes.__getitem__)] <= LEAST_WORDS:
                break
            sizes[widest] -= 1
        bar_width = max(room - sum(sizes.values()), 0) // len(table.chart)

        def cell(field: str, text: str, fraction: float, plain_ink: str) -> Text:
            aligned = f" {(left if field in words else right)(text, sizes[field])}"
            if field in table.chart:
                return styled(
                    [Span(f"{aligned} {spaced_bar(fraction, bar_width)}", series(table.chart.index(field)))],
                    self.app.theme,
                )
            return styled([Span(aligned, plain_ink)], self.app.theme)

        with self._figures.prevent(DataTable.RowHighlighted):
            for field in texts:
                label = cell(field, heading(field), 0, "dim")
                self._figures.add_column(label, width=label.cell_len)
            for index, row in enumerate(table.rows):
                self._figures.add_row(
                    *(cell(field, texts[field][index], bar_fraction(table, row, field), "") for field in texts)
                )

    def on_data_table_row_highlighted(self, event: DataTable.RowHighlighted) -> None:
        table, row = self._table, event.cursor_row
        if table and row == self._figures.cursor_row and row != self._studies.row_in(table):
            self._followed = row
            self.app.attempt(lambda: self._studies.choose_row(row))

    def explanation(self) -> str:
        study, table = STUDIES[self._studies.name], self._table
        finding = table.finding if table and not self._studies.withholds_finding else ""
        return f"{study.question} {study.legend} {finding} Enter on a row lists the answers that it was measured on."

    def report(self) -> Report | None:
        studies = self._studies
        tables = [(model, table) for side, model in enumerate(studies.models) if (table := studies.result(side))]
        if not tables:
            return None
        rows = [{"model": model.name, **row} for model, table in tables for row in table.rows]
        finding = " ".join(
            f"{model.name}: {table.finding}" if studies.other else table.finding for model, table in tables
        )
        command = Command("study", studies.name, studies.session.model)
        command = command.adding("--beside", studies.other) if studies.other else command
        return Report(
            STUDIES[studies.name].question, finding, rows, command, " and ".join(each.name for each in studies.models)
        )
