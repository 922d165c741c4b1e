"""The Studies screen's keys and layout."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.models.addresses import Address
from ...engine.models.model import Model
from ...engine.models.transformer_model import TransformerModel
from ...engine.studies.catalog import STUDIES, studying
from ...engine.studies.table import Case, Table
from ..drawing.frames import Pane
from ..drawing.marks import progress
from ..drawing.rows import Row, Span, beside, choice, clamp, exactly, wrap
from ..models import model_chooser
from ..page import Footer, Page, is_roomy
from ..state.desk import Desk, Lookup
from ..state.session import LONG_WORK, Session
from .panes import cases_pane, table_rows

NAMES = tuple(STUDIES)
SIDES = ("table", "other")


class StudiesPage(Page):
    name = "Studies"

    def __init__(self, desk: Desk, session: Session, open_in_lab: Callable[[Experiment], object]) -> None:
        super().__init__(desk, session)
        self._open_in_lab = open_in_lab
        self.focus, self.study = "list", NAMES[0]
        self.other: Model | None = None
        self._lookups = [Lookup[Table](desk, "page"), Lookup[Table](desk, "beside")]
        self._kept: dict[tuple[str, Model], Table] = {}  # for the two models on show only
        self._side = self._row = self._case = 0
        self._halted = self._asked = self._roomy = False
        self.withholds_finding = False  # while a lesson asks the learner to read the table
        self._choose_one_that_fits()

    def models(self) -> list[Model]:
        return [self.session.model] + ([self.other] if self.other else [])

    def result(self, side: int = 0) -> Table | None:
        models = self.models()
        key, lookup = (self.study, models[side]), self._lookups[side]
        if key in self._kept or self._halted or self._awaits_start(side) or STUDIES[self.study].obstacle(models[side]):
            lookup.stop()
        elif table := lookup.want(key, partial(studying, *key)):
            self._kept[key] = table
        return self._kept.get(key)

    def _awaits_start(self, side: int) -> bool:
        model = self.models()[side]
        is_long = isinstance(model, TransformerModel) and STUDIES[self.study].products(model) > LONG_WORK
        return is_long and not self._asked and (self.study, model) not in self._kept

    def _cases(self) -> Sequence[Case]:
        table = self.result(self._side)
        return table.cases[min(self._row, len(table.rows) - 1)] if table else ()

    def _list_pane(self, width: int, height: int) -> Pane:
        rows: list[Row] = []
        spacious = width > 30 and height >= 4 * len(NAMES) - 1
        for name, study in STUDIES.items():
            ink = "faint" if study.obstacle(self.session.model) else "bold" * (name == self.study)
            lines = [[Span("▸ " if name == self.study else "  ", "mark"), Span(name, ink)]]
            if spacious:
                lines += [[Span("  "), *row] for row in exactly(wrap(study.question, width - 2, "dim"), 2)]
            chosen = name == self.study and self.focus == "list"
            rows += [choice(line, width, chosen, partial(self.choose, name)) for line in lines] + [[]] * spacious
        if not spacious:
            rows += [[], *wrap(STUDIES[self.study].legend, width, "dim")]
        return Pane("Studies", rows)

    def _table_pane(self, side: int, width: int, height: int) -> Pane:
        study, model, lookup = STUDIES[self.study], self.models()[side], self._lookups[side]
        title, table = model.name if self.other else study.question, self.result(side)
        if table:
            table = replace(table, finding="") if self.withholds_finding else table
            chosen = min(self._row, len(table.rows) - 1)
            rows, status = table_rows(table, chosen, self.focus == SIDES[side], self._pick_row, width, height)
            legend = [[], *wrap(study.legend, width, "dim")] if self._roomy else []
            return Pane(title, rows + legend, status, study.question if self.other else f"Measured on {model.name}.")
        if obstacle := study.obstacle(model) or (not self._halted and lookup.error):
            return Pane(title, wrap(f"{obstacle} m chooses another model.", width, "dim"))
        if self._halted:
            return Pane(title, [[Span("Stopped. Enter runs it.", "dim")]])
        if self._awaits_start(side):
            return Pane(title, wrap("On a model of this size it takes long. Enter runs it.", width, "dim"))
        return Pane(title, [[], progress(lookup.progress or 0, min(width - 5, 50))], readout="Working. Escape stops.")

    def _cases_pane(self, width: int, height: int) -> Pane:
        table = self.result(self._side)
        if table is None:
            return Pane("Answers", [[Span("The answers behind a row appear here.", "dim")]])
        name = table.name(table.rows[min(self._row, len(table.rows) - 1)])
        name += f" of {self.models()[self._side].name}" if self.other else ""
        return cases_pane(
            f"Answers · {name}",
            table.notes,
            self._cases(),
            self._case,
            self.focus == "cases",
            self._pick_case,
            width,
            height,
        )

    def draw(self, width: int, height: int) -> list[Row]:
        roomy, side = is_roomy(width, height), 38 if is_roomy(width, height) else 20
        self._roomy = roomy  # then the list has no room for the legend, and the table has
        self._side = SIDES.index(self.focus) if self.focus in SIDES else self._side
        room, table = width - side, self.result()
        needed = len(table.rows) + 7 + roomy * (2 + bool(self.other)) if table else 12
        top = clamp(needed, 8, height - 12) if roomy else needed if height - needed >= 6 and not self.other else height

        def table_frame(at: int, across: int, down: int) -> list[Row]:
            return self.frame(SIDES[at], partial(self._table_pane, at), across, down)

        if self.focus == "cases" and not roomy:
            right, top = [], 0
        elif not self.other:
            right = table_frame(0, room, top)
        elif roomy:
            right = beside(table_frame(0, room // 2, top), table_frame(1, room - room // 2, top))
        else:
            right = table_frame(0, room, top // 2) + table_frame(1, room, top - top // 2)
        if top < height:
            right += self.frame("cases", self._cases_pane, room, height - top)
        return beside(self.frame("list", self._list_pane, side, height), right)

    def stops(self) -> Sequence[str]:
        return ("list", *SIDES[: len(self.models())], "cases")

    def footer(self) -> Footer:
        action = {"list": "table", "cases": "open in the Lab"}.get(self.focus, "answers")
        other = "one model" if self.other else "compare models"
        moves = {"down": "choose", "enter": action, "back": "back"}
        return moves | {"beside": other, "models": "model", "screen": "screens"}

    def table(self) -> list[dict[str, object]]:
        results = ((model, self.result(side)) for side, model in enumerate(self.models()))
        return [{"model": model.name, **row} for model, table in results if table for row in table.rows]

    def leave(self) -> None:
        for lookup in self._lookups:
            lookup.stop()

    def forget_model(self) -> None:
        self._kept = {key: table for key, table in self._kept.items() if key[1] in self.models()}
        for lookup in self._lookups:
            lookup.clear()
        self._asked = False
        self._choose_one_that_fits()

    def _choose_one_that_fits(self) -> None:
        fitting = (name for name in (self.study, "induction") if not STUDIES[name].obstacle(self.session.model))
        if (study := next(fitting, self.study)) != self.study:
            self.choose(study)

    def choose(self, study: str) -> None:
        self.study, self._row, self._case, self._halted = study, 0, 0, False
        self._asked = False

    def _pick_row(self, row: int) -> None:
        self._row, self._case = row, 0

    def _pick_case(self, case: int) -> None:
        if case == self._case:
            self.do_enter()
        self._case = case

    def do_down(self, direction: str) -> None:
        by = int(direction)
        if self.focus == "list":
            self.choose(NAMES[clamp(NAMES.index(self.study) + by, 0, len(NAMES) - 1)])
        elif self.focus == "cases":
            self._case = clamp(self._case + by, 0, len(self._cases()) - 1)
        elif table := self.result(self._side):
            self._pick_row(clamp(self._row + by, 0, len(table.rows) - 1))

    def do_leap(self, distance: str) -> None:
        self.do_down(distance)

    def do_edge(self, direction: str) -> None:
        self.do_down(f"{direction}000000")

    def do_across(self, direction: str) -> None:
        stops = self.stops()
        self.focus = stops[clamp(stops.index(self.focus) + int(direction), 0, len(stops) - 1)]

    def do_enter(self) -> None:
        if self._halted or any(map(self._awaits_start, range(len(self.models())))):
            self._halted, self._asked = False, True
        elif self.focus != "cases":
            self.focus = "table" if self.focus == "list" else "cases"
        elif cases := self._cases():
            self._open_in_lab(cases[min(self._case, len(cases) - 1)].experiment)
        else:
            raise LabError("There is no answer to open.")

    def do_back(self) -> None:
        self._halted = any(self.desk.computer.busy_with(slot) for slot in ("page", "beside")) or self._halted
        self.focus = SIDES[self._side] if self.focus == "cases" else "list"

    def do_beside(self) -> None:
        if self.other:
            self.other, self.focus, self._side = None, "list", 0
            self.forget_model()
            return

        def take(address: Address) -> None:
            self.session.with_model(address, partial(setattr, self, "other"))

        self.desk.open(model_chooser("Set beside it", Address("tiny-wide"), take))
