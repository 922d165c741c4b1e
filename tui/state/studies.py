"""Which study is chosen, on which models, and what has come of it."""

from collections.abc import Sequence
from functools import partial

from ...engine.models.model import Model
from ...engine.models.transformer_model import TransformerModel
from ...engine.studies.catalog import STUDIES, studying
from ...engine.studies.table import Case, Table
from .lookup import Lookup
from .session import LONG_WORK, Session


class Studies:
    """Side 0 is the session's model, and side 1 the one set beside it."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.other: Model | None = None
        self.lookups = [Lookup[Table](session.frontend, "page"), Lookup[Table](session.frontend, "beside")]
        self.side = 0  # whose answers are listed
        self.withholds_finding = False  # while a lesson asks the learner to read the table
        self._kept: dict[tuple[str, Model], Table] = {}  # for the two models on show only
        self.choose(next(iter(STUDIES)))
        self._choose_one_that_fits()
        session.on_new_model.append(self._forget_model)

    @property
    def models(self) -> list[Model]:
        return [self.session.model, self.other] if self.other else [self.session.model]

    def choose(self, name: str) -> None:
        self.name, self.row, self.case = name, 0, 0
        self.is_stopped = self._is_asked_for = False

    def choose_row(self, row: int) -> None:
        self.row, self.case = row, 0

    def set_beside(self, other: Model | None) -> None:
        self.other, self.side = other, 0
        self._forget_model()

    def update(self) -> None:
        for side, model in enumerate(self.models):
            key, lookup = (self.name, model), self.lookups[side]
            if key in self._kept or self.is_stopped or self.awaits_start(side) or STUDIES[self.name].obstacle(model):
                lookup.stop()
            elif table := lookup.want(key, partial(studying, *key)):
                self._kept[key] = table

    def result(self, side: int = 0) -> Table | None:
        return self._kept.get((self.name, self.models[side]))

    def row_in(self, table: Table) -> int:
        return min(self.row, len(table.rows) - 1)

    @property
    def cases(self) -> Sequence[Case]:
        table = self.result(self.side)
        return table.cases[self.row_in(table)] if table else ()

    def awaits_start(self, side: int) -> bool:
        model = self.models[side]
        is_long = isinstance(model, TransformerModel) and STUDIES[self.name].products(model) > LONG_WORK
        return is_long and not self._is_asked_for and self.result(side) is None

    def start(self) -> bool:
        """Run a study that was stopped, or that waits to be asked for. False if there is none."""
        if not (self.is_stopped or any(map(self.awaits_start, range(len(self.models))))):
            return False
        self.is_stopped, self._is_asked_for = False, True
        return True

    def stop(self) -> None:
        if any(lookup.is_working for lookup in self.lookups):
            self.is_stopped = True

    def leave(self) -> None:
        for lookup in self.lookups:
            lookup.stop()

    def _forget_model(self) -> None:
        self._kept = {key: table for key, table in self._kept.items() if key[1] in self.models}
        for lookup in self.lookups:
            lookup.clear()
        self._is_asked_for = False
        self._choose_one_that_fits()

    def _choose_one_that_fits(self) -> None:
        if STUDIES[self.name].obstacle(self.session.model) and not STUDIES["induction"].obstacle(self.session.model):
            self.choose("induction")
