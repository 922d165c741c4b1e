"""The Heads pane: a switch for each of a few heads, or a map of many."""

import math
from functools import partial

import numpy as np

from ...engine.analysis.closeups import strongest_heads
from ...engine.arrays import Floats
from ...engine.transformer.config import Head
from ..drawing.frames import Pane
from ..drawing.inks import heat
from ..drawing.marks import shade
from ..drawing.rows import Row, Span, choice, fit, window, wrap
from ..text import bar, quoted
from .view import FEW_HEADS, View

MAP_TITLES = {
    "share": "share on {focus}",
    "ablation": "change in ln p if off",
    "direct": "push on {token}",
    "induction": "induction score",
    "previous": "previous-token score",
}
SIGNED = ("ablation", "direct")


def _figure(view: View, value: float) -> str:
    if math.isnan(value):
        return "…"
    return ("{:+.2f}" if view.choices.map in SIGNED else "{:.0%}" if view.choices.map == "share" else "{:.2f}").format(
        value
    )


def _scale(view: View, values: Floats) -> float:
    return max(float(np.nanmax(np.abs(values), initial=0)), 1e-6) if view.choices.map in SIGNED else 1


def _ink(view: View, value: float, scale: float) -> str:
    return ("series1" if value < 0 else "series0") if view.choices.map in SIGNED else heat(value / scale)


def _measure(view: View) -> str:
    return MAP_TITLES[view.choices.map].format(focus=view.focus.name, token=quoted(view.label(view.position)))


def _status(view: View) -> Row:
    how = " (mean)" * (view.run.experiment.ablate == "mean")
    off = sum(isinstance(site, Head) for site in view.off)
    return [Span(f"{off} off{how}", "bad") if off else Span(f"all on{how}", "dim")]


def _switch(view: View, index: int, head: Head) -> Row:
    off, click = head in view.off, partial(view.clicks.switch_head, head)
    state = Span(f" ○ {head}" if off else " ●", "bad" if off else "good", click)
    return [Span(str(index + 1), "accent", click), state, *([] if off else [Span(f" {head}", "", click)])]


def switches_pane(view: View, focused: bool, width: int, height: int) -> Pane:
    heads, values = view.choices.rows[:FEW_HEADS], view.head_values
    if not view.model.heads:
        return Pane("Heads", wrap("None: this model only counts word pairs.", width, "dim"))
    columns = 1 if height >= len(heads) else 2
    lines = max(math.ceil(len(heads) / columns), 1)
    rows: list[Row] = [[] for _ in range(lines)]
    for index, head in enumerate(heads):
        row = _switch(view, index, head)
        if values is not None and columns == 1:
            value, scale = float(values[head]), _scale(view, values)
            drawn = "" if math.isnan(value) else bar(abs(value) / scale, width - 18)
            row = [
                *fit(row, 10),
                Span(f"{_figure(view, value):>7} ", "soft"),
                Span(drawn, _ink(view, np.nan_to_num(value), scale)),
            ]
        rows[index % lines] += choice(row, width // columns, focused and head == view.choices.head)
    if len(view.model.heads) > FEW_HEADS:
        readout = f"h maps all {len(view.model.heads)}"
    else:
        readout = _measure(view) if values is not None and columns == 1 else "0 turns all on" * bool(view.off)
    return Pane("Heads", rows, _status(view), readout)


def _cell(view: View, head: Head, size: int, scale: float, focused: bool) -> Span:
    value = math.nan if view.head_values is None else float(view.head_values[head])
    if head in view.off:
        text, ink = "✗".ljust(size), "bad bold"
    elif math.isnan(value):
        text, ink = " " * size, ""
    elif (glyph := shade(abs(value) / scale)) == "·":
        text, ink = glyph.ljust(size), "faint"
    else:  # the sign shows without colour too
        text, ink = (glyph * (size - 1) + "−" if value < 0 and size > 1 else glyph * size), _ink(view, value, scale)
    if head == view.choices.head:
        text, ink = ("✗" if head in view.off else "●").ljust(size), "cursor" if focused else "band mark"
    return Span(text, ink, partial(view.clicks.choose_head, head))


def map_pane(view: View, focused: bool, width: int, height: int) -> Pane:
    """Layers run left to right, as the stream does."""
    model, chosen, values = view.model, view.choices.head, view.head_values
    size = max(1, min((width - 4) // model.layers, 4))
    layers = window(model.layers, (width - 4) // size, chosen.layer)
    numbers = window(model.heads_per_layer, height - 2, chosen.number)
    scale = 1 if values is None else _scale(view, values)
    every = {1: 5, 2: 2}.get(size, 1)
    ruler = "".join(str(layer).ljust(size * every) for layer in layers[::every])
    rows: list[Row] = [[Span(f"   L{ruler}".rstrip(), "dim")]]
    for number in numbers:
        cells = [_cell(view, Head(layer, number), size, scale, focused) for layer in layers]
        rows.append([Span(f"H{number}".ljust(4), "dim"), *cells])
    strongest: Row = []
    for head in [] if values is None else strongest_heads(values, 12):
        figure = _figure(view, float(values[head])) if values is not None else ""
        strongest.append(Span(f"{head}\u00a0{figure}  ", "soft", partial(view.clicks.choose_head, head)))
    rows += [[]] * (height - len(rows) > 3)
    rows += (
        wrap([Span("strongest: " * (width > 40), "dim"), *strongest], width)
        if strongest
        else [[Span("This takes long. Enter starts it." if view.map_awaits_start else "working…", "dim")]]
    )
    figure = "…" if values is None else _figure(view, float(values[chosen]))
    return Pane(f"Heads · {view.choices.map}", rows, _status(view), f"{chosen} {figure}: {_measure(view)}")
