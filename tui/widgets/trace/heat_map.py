"""A trace as a heat map: the layers from left to right, and a row for each position or each head."""

import math
from functools import partial

import numpy as np

from ....engine.analysis.trace_map import TraceMap
from ....engine.arrays import Floats
from ...bindings import pane_bindings
from ...drawing.marks import cell, figure_cell, layer_ruler, progress, scale_legend
from ...drawing.picture import Label, Picture, more
from ...drawing.rows import Row, Span, clamp, window
from ...state.tracing import Tracing
from ...text import left, token_text
from .pane import SITES, TracePane, cell_sentence, receivers_name

FIGURE_WIDTH = 4  # from here on, a cell shows its figure
TALLEST, LEAST_LABEL = 3, 9
LEAST_SCALE = 0.05  # or a map with no effect at all would be full of colour


class MapPane(TracePane):
    BINDINGS = pane_bindings("Trace", {"left right up down": "move"})

    def __init__(self, name: str, tracing: Tracing) -> None:
        super().__init__(name, tracing, f"By {name.removesuffix('s')}")

    @property
    def map_name(self) -> str:
        return str(self.id)

    def _in_view(self, shown: TraceMap, room: int, chosen: int) -> tuple[range, int]:
        """The lines, and the height of each. Those before the prompts differ are the first to be left out."""
        count = shown.effect.shape[1]
        if shown.is_by_head:
            needed = count
            tall = max(room // count, 1)
        else:
            from_difference = max(len(own.tokens) - own.pair.first_difference for own in shown.each or [shown])
            needed = min(from_difference + 1, count)
            tall = clamp(math.ceil(room / count), 1, min(room // needed, TALLEST))
        last = range(max(count - room // tall, 0), count)
        if chosen in last and needed <= len(last):
            return last, tall
        return window(count, room // tall, chosen), tall

    def _move(self, layers: int, lines: int) -> None:
        if shown := self.shown:
            layer, line = self.tracing.cell(self.map_name)
            layer = clamp(layer + layers, 0, shown.effect.shape[0] - 1)
            line = clamp(line + lines, 0, shown.effect.shape[1] - 1)
            self.tracing.choose(self.map_name, (layer, line))

    def action_across(self, by: int) -> None:
        self._move(by, 0)

    def action_down(self, by: int) -> None:
        self._move(0, by)

    def _label(self, shown: TraceMap, line: int, width: int, is_chosen: bool) -> Row:
        ink = "mark bold" if is_chosen else "soft"
        if shown.is_by_head:
            return [Span(f"H{line}".ljust(width), ink)]
        ink = "series0 bold" if shown.tokens[line] != shown.partners[line] and not is_chosen else ink
        number = str(line).ljust(len(str(len(shown.tokens))) + 1)
        return [Span(number, "dim"), Span(left(token_text(shown.tokens[line]), width - len(number) - 1) + " ", ink)]

    def _label_width(self, shown: TraceMap, width: int) -> int:
        """Long tokens are cut a little more if that makes room for the figures."""
        if shown.is_by_head:
            return 4
        wanted = len(str(len(shown.tokens))) + 2 + clamp(max(len(token_text(token)) for token in shown.tokens), 2, 8)
        beside_figures = width - FIGURE_WIDTH * len(shown.effect)
        return min(wanted, beside_figures) if beside_figures >= LEAST_LABEL else wanted

    def picture_of(self, shown: TraceMap, width: int, height: int) -> Picture:
        values = shown.spread if self.shows_spread and shown.spread is not None else shown.effect
        chosen = self.tracing.cell(self.map_name)
        labels = self._label_width(shown, width)
        size = max((width - labels) // len(values), 1)
        layers = window(len(values), (width - labels) // size, chosen[0])
        in_view, tall = self._in_view(shown, height - 1, chosen[1])
        scale = max(float(np.nanmax(np.abs(values), initial=0)), LEAST_SCALE)
        rows = [[Span(" " * (labels - 1) + self._ruler(layers, size), "dim")]]
        for line in in_view:
            for part in range(tall):
                is_middle = part == (tall - 1) // 2
                row = self._label(shown, line, labels, line == chosen[1]) if is_middle else [Span(" " * labels)]
                rows.append(
                    row + [self._cell(values, (layer, line), chosen, scale, size, is_middle) for layer in layers]
                )
        is_signed = not self.shows_spread
        legend = scale_legend(f"{-scale if is_signed else 0:.0%}", f"{scale:.0%}", is_signed)
        status = self._progress() or more(in_view, values.shape[1])[1:]
        return Picture(self._heading(shown), rows, status, self._unit(), legend)

    def _ruler(self, layers: range, size: int) -> str:
        if size >= FIGURE_WIDTH:
            return " " + "".join(f"L{layer}".center(size) for layer in layers)
        return layer_ruler(layers, size)

    def _cell(
        self, values: Floats, place: tuple[int, int], chosen: tuple[int, int], scale: float, size: int, is_middle: bool
    ) -> Span:
        value = float(values[place])
        click = partial(self.tracing.choose, self.map_name, place)
        has_figure = size >= FIGURE_WIDTH and abs(value) >= 0.005
        text = f"{100 * value:.0f}{'%' if size > FIGURE_WIDTH + 1 else ''}" if has_figure else ""
        text = text if len(text) <= size else ""
        if place == chosen and is_middle and self.map_name == self.tracing.current:
            return Span((f"▸{text}" if 0 < len(text) < size - 1 else text or "●").center(size)[:size], "cursor", click)
        if math.isnan(value):
            return Span(" " * size, "", click)
        is_signed = not self.shows_spread
        if text:
            span = figure_cell(value / scale, text if is_middle else "", size, is_signed)
        else:
            span = cell(value / scale, size, is_signed)
        return Span(span.text, span.ink, click)

    def _heading(self, shown: TraceMap) -> str:
        question = self.tracing.maps[self.map_name].question
        assert question
        return (f"What feeds {receivers_name(question)}" if question.to else SITES[shown.site]) + self.of_set

    def _unit(self) -> Label:
        if self.shows_spread:
            return "standard deviation"
        if self.tracing.session.inquiry.noising:
            return "% change with one corrupt value", "% change"
        return "% restored by one clean value", "% restored"

    def _progress(self) -> Row:
        state = self.tracing.maps[self.map_name]
        if state.is_finished:
            return []
        if self.tracing.is_stopped:
            return [Span("stopped · s goes on", "accent")]
        wait = ""
        if (seconds := state.seconds_left) is not None:
            wait = f" {seconds / 60:,.0f} min" if seconds > 90 else f" {seconds:.0f} s"
        return [*progress(state.progress, 6), Span(wait, "mark"), Span(" · s stops", "accent")]

    def explanation(self) -> str:
        if not (shown := self.shown):
            return self.why_empty[0]
        place = "one head" if shown.is_by_head else "one layer and position"
        if self.tracing.session.inquiry.noising:
            how = f"the clean prompt with the corrupt run's values at {place}. −100% loses all of the difference"
        else:
            how = f"the corrupt prompt with the clean run's values at {place}. 100% restores all of the difference"
        then = (
            "p asks what feeds that head."
            if shown.is_by_head
            else "Where the colour jumps to the last row, attention has carried the information there."
        )
        sentence = cell_sentence(self.tracing)
        return f"Each cell is one run: {how} between the two. This is activation patching. {sentence} {then}"
