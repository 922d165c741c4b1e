"""The logit lens: what the model would say if it stopped after each layer."""

from ...engine.analysis.inside import LensRow
from ..drawing.frames import Pane, more
from ..drawing.inks import heat
from ..drawing.rows import Row, Span, wrap
from ..text import bar, clip, left, percent, quoted, token_text
from .view import View


def _line(view: View, row: LensRow, token: int, width: int) -> Row:
    line = [Span(row.after.ljust(6), "dim"), Span(f"{row.p_token:4.0%} ", "soft")]
    line += [Span(bar(row.p_token, 4 if width < 40 else 8), heat(row.p_token)), Span(" ")]
    for place, (candidate, p) in enumerate(row.top[: max(1, (width - 16) // 16)]):
        name = clip(token_text(view.model.label(candidate)), 11)
        line += [Span(name, "mark" if candidate == token else "dim" if place else ""), Span(f" {p:.0%}  ", "faint")]
    return [*line[:-1], Span(line[-1].text.rstrip(), "faint")]


def _block(view: View, row: LensRow, token: int, width: int, count: int) -> list[Row]:
    """With few layers, each has room for bars of its own."""
    size = 2 if view.model.unit == "character" else 10
    return [
        [
            Span((row.after if place == 0 else "").ljust(6), "dim"),
            Span(left(token_text(view.model.label(candidate)), size), "mark bold" * (candidate == token)),
            Span(f"{percent(p):>7} ", "soft"),
            Span(bar(p, width - size - 14), "mark" if candidate == token else "accent"),
        ]
        for place, (candidate, p) in enumerate(row.top[:count])
    ]


def lens_pane(view: View, line: int, width: int, height: int) -> Pane:
    layers = view.lens
    if not layers:
        return Pane("Logit lens", wrap("working…" if view.model.heads else "No layers to look between.", width, "dim"))
    token, each = view.tokens[view.position], (height + 1) // len(layers) - 1
    name, shown = quoted(view.model.label(token)), range(len(layers))
    if each >= 2:
        rows = [part for row in layers for part in [*_block(view, row, token, width, each), []]]
    else:
        first = max(len(layers) - (height - 1) - line, 0)
        shown = range(first, min(first + height - 1, len(layers)))
        rows = [[Span("layer " + left(f"p {name}", 9 if width < 40 else 13) + " " + "likeliest", "dim")]]
        rows += [_line(view, layers[at], token, width) for at in shown]
    behind = [at for at, row in enumerate(layers) if row.rank_token > 1]
    if behind and behind[-1] == len(layers) - 1:
        readout = f"{name} ends at rank {layers[-1].rank_token:,}."
    else:
        readout = f"{name} leads from {layers[behind[-1] + 1 if behind else 0].after} on."
    return Pane("Logit lens", rows, more(shown, len(layers)), readout, view.lens_is_stale)
