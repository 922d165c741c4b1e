"""A map of many heads: a column for each layer, and a row for each head in it."""

import math
from functools import partial

import numpy as np

from ....engine.analysis.closeups import strongest_heads
from ....engine.transformer.config import Head
from ...bindings import pane_bindings
from ...drawing.marks import cell, layer_ruler, scale_legend
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, beside, clamp, exactly, fit, width_of, window, wrap
from ...state.lab import Lab
from .heads_pane import HeadsPane

AXIS_WIDTH, LIST_WIDTH = 4, 15


class HeadMap(HeadsPane):
    BINDINGS = pane_bindings(
        "Lab", {"left right up down": "move", "space": "switch", "enter": "show", "g": "measure", "X": "layer"}
    )

    def __init__(self, lab: Lab) -> None:
        super().__init__("map", lab)

    def _move(self, layers: int, numbers: int) -> None:
        head, last = self.view.choices.head, self.view.model.heads[-1]
        layer = clamp(head.layer + layers, 0, last.layer)
        number = clamp(head.number + numbers, 0, last.number)
        self.lab.choose_head(Head(layer, number))

    def action_across(self, by: int) -> None:
        self._move(by, 0)

    def action_down(self, by: int) -> None:
        self._move(0, by)

    def action_enter(self) -> None:
        if self.view.map_awaits_start:
            self.lab.start_long_sweep()
        else:
            self.lab.show_head(self.view.choices.head)

    def _click(self, head: Head) -> None:
        if head == self.view.choices.head:
            self.lab.switch_head(head)
        self.lab.choose_head(head)

    def _cell_width(self, width: int) -> int:
        return clamp((width - AXIS_WIDTH) // max(self.view.model.layers, 1), 1, 4)

    def _has_room_for_list(self, width: int) -> bool:
        return width - AXIS_WIDTH - self._cell_width(width) * self.view.model.layers >= LIST_WIDTH

    def wanted_height(self, width: int) -> int:
        return self.view.model.heads_per_layer + (2 if self._has_room_for_list(width) else 4)

    def paint(self, width: int, height: int) -> Picture:
        view = self.view
        chosen = self.view.choices.head
        size = self._cell_width(width)
        is_list_beside = self._has_room_for_list(width)
        layers = window(view.model.layers, (width - AXIS_WIDTH) // size, chosen.layer)
        numbers = window(view.model.heads_per_layer, height - 2, chosen.number)
        scale = self._scale()
        rows = [[Span(" " * (AXIS_WIDTH - 1) + layer_ruler(layers, size), "dim")]]
        for number in numbers:
            cells = [self._cell(Head(layer, number), size, scale) for layer in layers]
            rows.append([Span(f"H{number}".ljust(AXIS_WIDTH), "dim"), *cells])
        strongest = self._strongest()
        if is_list_beside:
            listed = exactly([[Span("strongest", "dim")], *([span] for span in strongest)], len(rows))
            rows = beside([fit(row, width - LIST_WIDTH + 2) for row in rows], listed)
        rows.append(self._legend(scale))
        if strongest and len(rows) >= height and width_of([*rows[-1], strongest[0]]) + 2 <= width:
            rows[-1] += [Span("  "), strongest[0]]
        if strongest and not is_list_beside:
            spaced = [each for span in strongest for each in (span, Span("  "))]
            rows += wrap([Span("strongest: ", "dim"), *spaced], width)
        readout = f"{chosen} {self._figure(chosen)}: {self._filled(self._measure.title)}"
        return Picture(f"Heads · {view.choices.map}", rows, self._status(), readout)

    def _cell(self, head: Head, width: int, scale: float) -> Span:
        value = self._value(head)
        click = partial(self._click, head)
        is_off = head in self.view.off
        if head == self.view.choices.head:
            return Span(("✗" if is_off else "●").center(width), "cursor" if self.is_chosen else "mark band", click)
        if is_off:
            return Span("✗".center(width), "bad bold", click)
        span = Span(" " * width) if math.isnan(value) else cell(value / scale, width, self._measure.is_signed)
        return Span(span.text, span.ink, click)

    def _strongest(self) -> Row:
        values = self.view.head_values
        heads = [] if values is None else strongest_heads(values, 12)
        return [Span(f"{head}\xa0{self._figure(head)}", "soft", partial(self.lab.choose_head, head)) for head in heads]

    def _legend(self, scale: float) -> Row:
        if self.view.map_awaits_start:
            return [Span("This takes long. Enter starts it.", "mark")]
        if self.view.head_values is None or np.isnan(self.view.head_values).all():
            return [Span("working…", "dim")]
        form, is_signed = self._measure.form, self._measure.is_signed
        return scale_legend(form.format(-scale if is_signed else 0), form.format(scale), is_signed)
