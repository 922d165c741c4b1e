"""A switch for each of a few heads."""

import math
from functools import partial

import numpy as np

from ....engine.transformer.config import Head
from ...bindings import pane_bindings
from ...drawing.inks import heat, sign_ink
from ...drawing.marks import spaced_bar
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, choice, clamp, fit, wrap
from ...state.lab import Lab
from ...state.lab_view import FEW_HEADS
from .heads_pane import HeadsPane

SWITCH_WIDTH, FIGURE_WIDTH = 10, 7


class Switches(HeadsPane):
    BINDINGS = pane_bindings(
        "Lab", {"up down": "choose", "space": "switch", "0": "all on", "g": "measure", "z": "zero/mean", "enter": ""}
    )

    def __init__(self, lab: Lab) -> None:
        super().__init__("heads", lab)

    def wanted_height(self, width: int) -> int:
        return clamp(len(self.view.model.heads), 1, FEW_HEADS)

    def paint(self, width: int, height: int) -> Picture:
        view, heads = self.view, self.view.choices.rows[:FEW_HEADS]
        if not view.model.heads:
            return Picture("Heads", wrap("None: it only counts word pairs.", width, "dim"))
        columns = 1 if height >= len(heads) else 2
        has_figures = columns == 1 and view.head_values is not None
        rows: list[Row] = [[] for _ in range(max(math.ceil(len(heads) / columns), 1))]
        for index, head in enumerate(heads):
            row = self._switch(index, head) + (self._bar(head, width) if has_figures else [])
            rows[index % len(rows)] += choice(row, width // columns, self.is_chosen and head == view.choices.head)
        if view.has_many_heads:
            readout = f"h maps all {len(view.model.heads)}"
        elif has_figures:
            readout = self._filled(self._measure.title)
        else:
            readout = "0 turns all on" if view.off else ""
        return Picture("Heads", rows, self._status(), readout)

    def _switch(self, index: int, head: Head) -> Row:
        click = partial(self.lab.switch_head, head)
        key = Span(f"{index + 1} ", "accent", click)
        if head in self.view.off:
            return fit([key, Span(f"○ {head}", "bad", click)], SWITCH_WIDTH)
        return fit([key, Span("●", "good", click), Span(f" {head}", "", click)], SWITCH_WIDTH)

    def _bar(self, head: Head, width: int) -> Row:
        fraction = float(np.nan_to_num(self._value(head))) / self._scale()
        ink = sign_ink(fraction) if self._measure.is_signed else heat(fraction)
        drawn = spaced_bar(abs(fraction), width - SWITCH_WIDTH - FIGURE_WIDTH - 1)
        return [Span(f"{self._figure(head):>{FIGURE_WIDTH}} ", "soft"), Span(drawn, ink)]
