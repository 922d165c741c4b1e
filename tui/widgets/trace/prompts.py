"""The prompts of a set, each with its own figures."""

from functools import partial

import numpy as np

from ....engine.analysis.trace_map import TraceMap
from ....engine.arrays import Floats
from ...bindings import pane_bindings
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, choice, clamp, window
from ...state.tracing import MEAN, SPREAD, Tracing
from ...text import left, visible
from .pane import TracePane


class Prompts(TracePane):
    BINDINGS = pane_bindings("Trace", {"up down": "choose"})

    def __init__(self, tracing: Tracing) -> None:
        super().__init__("prompts", tracing, "Prompts")

    def wanted_height(self, width: int) -> int:
        return len(self.tracing.asked.cases) + 3 if self.tracing.asked else 1

    def action_down(self, by: int) -> None:
        if (whole := self.tracing.maps[self.map_name].whole) and whole.each:
            self.tracing.member = clamp(self.tracing.member + by, MEAN, len(whole.each) - 1)

    def picture_of(self, shown: TraceMap, width: int, height: int) -> Picture:
        whole = self.tracing.maps[self.map_name].whole
        layer, column = self.tracing.cell()
        assert whole
        from_end, room = column - shown.effect.shape[1], width - 24

        def here(values: Floats | None) -> str:
            if values is None or -from_end > values.shape[1] or np.isnan(values[layer, from_end]):
                return ""
            return f"{values[layer, from_end]:+8.0%}"

        def line(member: int) -> Row:
            if member == SPREAD:
                return [Span(left("the spread", room + 16), "bold"), Span(here(whole.spread).replace("+", "±"), "mark")]
            own = whole if member == MEAN else whole.each[member]
            name = Span(left("the mean", room), "bold") if own is whole else Span(left(visible(own.case.prompt), room))
            return [name, Span(f"{own.clean:+8.2f}{own.corrupt:+8.2f}", "dim"), Span(here(own.effect), "mark")]

        members = range(MEAN, len(whole.each))
        in_view = window(len(members), height - 1, self.tracing.member - MEAN)
        rows = [[Span(f"{'':{room}}{'clean':>8}{'corrupt':>8}{'here':>8}", "dim")]]
        for member in members[in_view.start : in_view.stop]:
            click = partial(setattr, self.tracing, "member", member)
            rows.append(choice(line(member), width, member == self.tracing.member, click))
        return Picture("Prompts", rows, more(in_view, len(members)), "The maps show the chosen line.")

    def explanation(self) -> str:
        return (
            "One pair of prompts can mislead, so here is a set. The mean averages the measures before it takes shares. "
            "The spread is the standard deviation from prompt to prompt. 'here' is the effect at the chosen cell. "
            "Choose a line to see its own map."
        )
