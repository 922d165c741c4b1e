"""A trace's strongest cells, as a list."""

from functools import partial

from ....engine.analysis.trace_map import TraceMap
from ...bindings import pane_bindings
from ...drawing.inks import sign_ink
from ...drawing.marks import spaced_bar
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, choice, clamp, width_of, window
from ...state.tracing import Tracing
from ...text import left, token_text
from .pane import TracePane, cell_sentence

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
        cells = shown.strongest_cells(MOST_CELLS)
        chosen = self.tracing.cell()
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
