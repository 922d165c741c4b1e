"""The lists beside a trace: its strongest cells, and the prompts of a set."""

from functools import partial

import numpy as np

from ...engine.analysis.trace_map import TraceMap
from ...engine.arrays import Floats
from ..bindings import pane_bindings
from ..drawing.inks import sign_ink
from ..drawing.marks import spaced_bar
from ..drawing.picture import Picture, more
from ..drawing.rows import Row, Span, choice, clamp, width_of, window
from ..state.tracing import MEAN, SPREAD, Tracing
from ..text import left, token_text, visible
from .trace_pane import TracePane, cell_sentence

MOST_CELLS = 60
HEAD_WIDTH, SITE_WIDTH, TOKEN_WIDTH = 9, 15, 9
WIDE = 41  # from here on, a cell has its whole name and a bar


class Strongest(TracePane):
    BINDINGS = pane_bindings("Trace", {"up down": "choose"})

    def __init__(self, tracing: Tracing) -> None:
        super().__init__("strongest", tracing, "Strongest")

    def paint(self, width: int, height: int) -> Picture:
        return super().paint(width, height) if self.shown else Picture("Strongest")

    def wanted_height(self, width: int) -> int:
        model = self.tracing.session.model
        return min(len(model.heads) if self.map_name == "heads" else 8 * model.layers, MOST_CELLS)

    def action_down(self, by: int) -> None:
        if self.shown and (cells := self.shown.strongest_cells(MOST_CELLS)):
            line = cells.index(self.tracing.cell()) + by if self.tracing.cell() in cells else 0
            self.tracing.choose(self.map_name, cells[clamp(line, 0, len(cells) - 1)])

    def picture_of(self, shown: TraceMap, width: int, height: int) -> Picture:
        cells, chosen = shown.strongest_cells(MOST_CELLS), self.tracing.cell()
        in_view = window(len(cells), height, cells.index(chosen) if chosen in cells else 0)
        rows = [
            choice(
                self._line(shown, cell, cells[0], width),
                width,
                cell == chosen,
                partial(self.tracing.choose, self.map_name, cell),
            )
            for cell in cells[in_view.start : in_view.stop]
        ]
        return Picture("Strongest", rows, readout="enter tries one in the Lab" if width > 30 else "")

    def _line(self, shown: TraceMap, cell: tuple[int, int], strongest: tuple[int, int], width: int) -> Row:
        effect = float(shown.effect[cell])
        ink = sign_ink(effect)
        if width < WIDE:
            figure = f"{effect:+6.1%}" if abs(effect) < 0.01 else f"{effect:+6.0%}"
            return [Span(left(self._short_name(shown, cell), width - len(figure))), Span(figure, ink)]
        name = str(shown.site_at(*cell)).ljust(HEAD_WIDTH if shown.is_by_head else SITE_WIDTH)
        if not shown.is_by_head:
            name += left(token_text(shown.tokens[cell[1]]), TOKEN_WIDTH)
        spread = "" if shown.spread is None else f" ±{shown.spread[cell]:4.0%}"
        row = [Span(name), Span(f"{effect:+7.1%}", ink), Span(f"{spread} ", "dim")]
        return [*row, Span(spaced_bar(abs(effect / shown.effect[strongest]), width - width_of(row)), ink)]

    def _short_name(self, shown: TraceMap, cell: tuple[int, int]) -> str:
        """A word tells its position, and a single character does not."""
        if shown.is_by_head:
            return str(shown.site_at(*cell))
        layer, position = cell
        token = token_text(shown.tokens[position])
        return f"L{layer:<2} {token}" if len(token) > 1 else f"L{layer}@{position:<2} {token}"

    def explanation(self) -> str:
        if not self.shown:
            return self.why_empty[0]
        return (
            "These are the map's cells with the largest effects, whatever their sign. They need not add up to 100%: "
            f"the same information passes through many places. {cell_sentence(self.tracing)}"
        )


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
        whole, (layer, column) = self.tracing.maps[self.map_name].whole, self.tracing.cell()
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
