"""The answers behind a row of a study. There can be thousands, so only those in view are painted."""

from functools import partial

from rich.cells import cell_len

from ....engine.errors import LabError
from ....engine.studies.table import Case
from ...bindings import pane_bindings
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, choice, clamp, window
from ...reports.commands import Command
from ...reports.report import Report
from ...state.studies import Studies
from ...text import counted, left, right, visible
from ..pane import Pane

WIDEST_NOTE = 24
ONE_LINE_WIDTH = 100  # from here on, a question and its answer share a line
VERDICT_INKS = {"correct": "good", "looped": "bad", "unfinished": "bad", "long loop": "bad"}


class Cases(Pane):
    BINDINGS = pane_bindings("Studies", {"enter": "open in the Lab", "up down": ""})

    def __init__(self, studies: Studies) -> None:
        super().__init__("cases")
        self._studies = studies

    def action_down(self, by: int) -> None:
        self._studies.case = clamp(self._studies.case + by, 0, len(self._studies.cases) - 1)

    def action_enter(self) -> None:
        if not (cases := self._studies.cases):
            raise LabError("There is no answer to open.")
        self.app.workbench.open_in_lab(cases[min(self._studies.case, len(cases) - 1)].experiment)

    def _click(self, index: int) -> None:
        if index == self._studies.case:
            self.action_enter()
        self._studies.case = index

    @property
    def _row_name(self) -> str:
        studies = self._studies
        table = studies.result(studies.side)
        name = table.name(table.rows[studies.row_in(table)]) if table else ""
        return f"{name} of {studies.models[studies.side].name}" if studies.other else name

    def paint(self, width: int, height: int) -> Picture:
        studies, cases = self._studies, self._studies.cases
        if not (table := studies.result(studies.side)):
            return Picture("Answers", [[Span("The answers behind a row appear here.", "dim")]])
        shown = window(len(cases), height if width >= ONE_LINE_WIDTH else height // 2, studies.case)
        notes = min(max((len(cases[index].note) for index in shown), default=0), WIDEST_NOTE)
        prompts = max((cell_len(cases[index].experiment.prompt) for index in shown), default=0) + 2
        rows = []
        for index in shown:
            is_chosen = self.is_chosen and index == studies.case
            lines = _lines(cases[index], is_chosen, width, min(prompts, (width - notes) // 2), notes)
            rows += [choice(line, width, is_chosen, partial(self._click, index)) for line in lines]
        readout = "Enter opens it in the Lab." if self.is_chosen else "Enter on a row comes here."
        readouts = (f"{readout} Figures: {table.notes}.", f"Figures: {table.notes}.") if table.notes else readout
        status = more(shown, len(cases)) or counted(len(cases), "answer")
        return Picture(f"Answers · {self._row_name}", rows, status, readouts)

    def explanation(self) -> str:
        return (
            f"These are the {counted(len(self._studies.cases), 'answer')} that the row {self._row_name} was measured "
            "on, each with its question, and at the right its own verdict or figures. Enter opens one in the Lab, "
            "with the same heads off, where you can see step by step how it came about."
        )

    def report(self) -> Report | None:
        studies = self._studies
        if not (table := studies.result(studies.side)):
            return None
        model = studies.models[studies.side]
        rows = [{"prompt": case.experiment.prompt, "text": case.text, "note": case.note} for case in studies.cases]
        return Report(
            self.picture.title, table.finding, rows, Command("study", studies.name, model, "--answers"), model.name
        )


def _lines(case: Case, is_chosen: bool, width: int, prompt_width: int, note_width: int) -> list[Row]:
    question = visible(case.experiment.prompt)
    answer = visible(case.text.strip())
    marker = Span("▸ " if is_chosen else "  ", "mark")
    room = width - note_width - 2
    note = Span(right(case.note, note_width), VERDICT_INKS.get(case.note.split(", ")[0], "soft"))
    if width >= ONE_LINE_WIDTH:
        return [[marker, Span(left(question, prompt_width), "dim"), Span(left(answer, room - prompt_width)), note]]
    return [[marker, Span(left(question, room), "dim"), note], [Span(f"    {answer}")]]
