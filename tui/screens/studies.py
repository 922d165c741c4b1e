"""The Studies screen: questions about all answers at once."""

from collections.abc import Iterable, Sequence

from textual.containers import Container
from textual.widget import Widget

from ...engine.models.addresses import Address
from ..bindings import screen_bindings
from ..drawing.rows import clamp
from ..modals.models import model_chooser
from ..reports.report import Report
from ..state.workbench import Workbench
from ..widgets.studies.cases import Cases
from ..widgets.studies.study_list import StudyList
from ..widgets.studies.study_table import StudyTable
from .tab import Tab

SIDES = ("table", "other")
HINTS = {"escape": "back", "b": "compare", "m": "model", "E": "export", "[ ]": "screens"}


class StudiesScreen(Tab):
    BINDINGS = screen_bindings("Studies", HINTS)
    ABOUT = (
        "Each study asks a question of all of a model's answers. Enter goes from the list to its table, from a row to "
        "the answers behind it, and from an answer to the Lab."
    )

    def __init__(self, workbench: Workbench) -> None:
        studies = self.studies = workbench.studies
        super().__init__(workbench, StudyList(studies), StudyTable(studies, 0), StudyTable(studies, 1), Cases(studies))

    def body(self) -> Iterable[Widget]:
        yield self.panes["list"]
        yield Container(self.panes["table"], self.panes["other"], id="tables")
        yield self.panes["cases"]

    def stops(self) -> Sequence[str]:
        return "list", *SIDES[: len(self.studies.models)], "cases"

    def arrangement(self, height: int) -> dict[str, bool]:
        table = self.studies.result()
        has_room = self.is_roomy or (not self.studies.other and height - (len(table.rows) if table else 5) >= 13)
        return {
            "two-models": self.studies.other is not None,
            "only-tables": not has_room and self.chosen != "cases",
            "only-cases": not self.is_roomy and self.chosen == "cases",
        }

    def update_state(self) -> None:
        if self.chosen in SIDES:
            self.studies.side = SIDES.index(self.chosen)
        self.studies.update()

    def leave(self) -> None:
        self.studies.leave()

    def main_report(self) -> Report | None:
        return self.panes["table"].report()

    def action_across(self, by: int) -> None:
        stops = self.stops()
        self.chosen = stops[clamp(stops.index(self.chosen) + by, 0, len(stops) - 1)]

    def on_option_list_option_selected(self) -> None:
        self.app.attempt(self.action_enter)

    def on_data_table_row_selected(self) -> None:
        self.app.attempt(self.action_enter)

    def action_enter(self) -> None:
        if not self.studies.start():
            self.chosen = "table" if self.chosen == "list" else "cases"

    def action_back(self) -> None:
        self.studies.stop()
        self.chosen = SIDES[self.studies.side] if self.chosen == "cases" else self.main

    def action_beside(self) -> None:
        def take(address: Address) -> None:
            self.session.with_model(address, self.studies.set_beside)

        if self.studies.other:
            self.studies.set_beside(None)
        else:
            self.app.push_screen(model_chooser("Set beside it", Address("tiny-wide"), take))
