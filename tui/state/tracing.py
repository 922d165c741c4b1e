"""What the Trace screen asks, its two maps, and the chosen cell."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cachetools import LRUCache

from ...engine.analysis.cases import Case, cases_in, completed
from ...engine.analysis.examples import example_for
from ...engine.analysis.trace_map import TraceMap
from ...engine.analysis.tracing import TraceRequest, receivers_named, tracing
from ...engine.models.model import Framing
from ...engine.models.transformer_model import TransformerModel
from ...engine.work import TimeLeft, Work
from .inquiry import Inquiry
from .lookup import Lookup
from .session import Session, patience_with

KEPT_MAPS = 16
MEAN, SPREAD = -2, -1  # of a set, beside each prompt's own index


@dataclass(frozen=True)
class Asked:
    cases: tuple[Case, ...]
    framing: Framing
    remark: str = ""


def case_of(clean: str, corrupt: str) -> Case:
    """With no corrupt prompt, words in brackets are the subject."""
    marked = None if corrupt else re.search(r"\[([^][]+)\]", clean)
    if not marked:
        return Case(clean, corrupt or None)
    prompt = clean[: marked.start()] + marked[1] + clean[marked.end() :]
    return Case(prompt, subject=marked[1] if prompt.lower().count(marked[1].strip().lower()) == 1 else clean)


def _asking(model: TransformerModel, framing: Framing, inquiry: Inquiry) -> Work[Asked]:
    yield 0
    framing = replace(framing, after=inquiry.after)
    pinned = inquiry.pinned(model)
    pin = Case("", target=inquiry.target, versus=inquiry.versus or None) if pinned else Case("")
    if inquiry.prompts:
        remarks: list[str] = []
        cases = completed(model, framing, cases_in(Path(inquiry.prompts), remarks.append), pin, remarks.append)
        return Asked(tuple(cases), framing, " ".join(remarks))
    case = case_of(inquiry.clean, inquiry.corrupt)
    if not inquiry.clean:
        example = yield from example_for(model, framing)
        case = Case(example.clean, example.corrupt)
        framing = replace(framing, after=example.after)
    return Asked((replace(case, target=pin.target, versus=pin.versus),), framing)


class MapState:
    """One of the two maps: by position, or by head."""

    def __init__(self, session: Session, slot: str) -> None:
        self.lookup = Lookup[TraceMap](session.frontend, slot)
        self.question: TraceRequest | None = None
        self.whole: TraceMap | None = None  # in a set, the mean. It may be unfinished
        self.is_finished = False
        self.progress = 0.0
        self.chosen: tuple[int, int] | None = None  # a layer and a column; None follows the strongest
        self.seconds_left: float | None = None
        self._time_left = TimeLeft()

    def ask(self, question: TraceRequest | None) -> None:
        if question != self.question:
            self.lookup.clear()
            is_like = question and self.question and replace(question, noising=self.question.noising) == self.question
            self.chosen = self.chosen if is_like else None
            self.question = question
            self.whole = None
            self.is_finished = False
            self.progress, self.seconds_left = 0, None

    def compute(self, model: TransformerModel) -> None:
        assert self.question
        if not self.lookup.is_working:
            self._time_left = TimeLeft()
            self.seconds_left = None
        result = self.lookup.want(self.question, partial(tracing, model, self.question), 4 * patience_with(model))
        if result or self.lookup.error:
            self.whole = result
            self.is_finished = result is not None
        elif self.lookup.progress:
            self.progress, self.whole = self.lookup.progress
            self.seconds_left = self._time_left.seconds(self.progress, after=2)


class Tracing:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.maps = {name: MapState(session, name) for name in ("positions", "heads")}
        self.current = "positions"
        self.member = MEAN
        self.asked: Asked | None = None
        self.is_stopped = False
        self._asking = Lookup[Asked](session.frontend, "part")
        self._kept = LRUCache[TraceRequest, TraceMap](KEPT_MAPS)
        session.on_new_model.append(self.forget)

    @property
    def error(self) -> str | None:
        return self._asking.error

    @property
    def is_working(self) -> bool:
        return any(state.lookup.is_working for state in self.maps.values())

    def shown(self, name: str = "") -> TraceMap | None:
        """The chosen prompt's own map, or the mean."""
        whole = self.maps[name or self.current].whole
        return whole.each[self.member] if whole and self.member in range(len(whole.each)) else whole

    def cell(self, name: str = "") -> tuple[int, int]:
        shown = self.shown(name)
        chosen = self.maps[name or self.current].chosen
        assert shown
        layers, columns = shown.effect.shape
        layer, column = chosen or next(iter(shown.strongest_cells(1)), (0, columns - 1))
        return min(layer, layers - 1), min(column, columns - 1)

    def choose(self, name: str, cell: tuple[int, int]) -> None:
        self.current, self.maps[name].chosen = name, cell

    def update(self, in_view: set[str]) -> None:
        model = self.session.model
        inquiry = self.session.inquiry
        framing = self.session.experiment.framing
        if not isinstance(model, TransformerModel):
            return
        pair = inquiry.clean, inquiry.corrupt, inquiry.after, inquiry.prompts, inquiry.target, inquiry.versus
        asked = self._asking.want((framing, pair), partial(_asking, model, framing, inquiry), patience_with(model))
        if asked is not self.asked:
            self.asked, self.member = asked, MEAN
            if asked and asked.remark:
                self.session.frontend.say(asked.remark)
        for name, state in self.maps.items():
            before = state.question
            question = self._question(name)
            state.ask(question)
            self.is_stopped = self.is_stopped and question == before
            if question and question in self._kept:
                state.whole, state.is_finished = self._kept[question], True
        self._compute_next(model, in_view)

    def _compute_next(self, model: TransformerModel, in_view: set[str]) -> None:
        """One map at a time, the chosen one first."""
        waiting = [name for name in (self.current, *sorted(in_view)) if self._is_due(self.maps[name])]
        for name, state in self.maps.items():
            if self.is_stopped or name not in waiting[:1]:
                state.lookup.stop()
        if waiting and not self.is_stopped:
            state = self.maps[waiting[0]]
            state.compute(model)
            if state.is_finished and state.question and state.whole:
                self._kept[state.question] = state.whole
                self._compute_next(model, in_view)

    def _is_due(self, state: MapState) -> bool:
        return state.question is not None and not state.is_finished and not state.lookup.error

    def _question(self, name: str) -> TraceRequest | None:
        inquiry = self.session.inquiry
        if not self.asked:
            return None
        to = receivers_named(str(inquiry.path[-1])) if name == "heads" and inquiry.path else ()
        site = inquiry.position_site if name == "positions" else inquiry.head_site
        if to:
            site = "head"
        return TraceRequest(self.asked.cases, site, inquiry.noising, to, self.asked.framing)

    def leave(self) -> None:
        self._asking.stop()
        for state in self.maps.values():
            state.lookup.stop()

    def forget(self) -> None:
        """For another model, or a file that may have changed."""
        self._asking.clear()
        self._kept.clear()
        self.asked = None
        for state in self.maps.values():
            state.ask(None)
