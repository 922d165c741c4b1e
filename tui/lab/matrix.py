"""One head's whole attention matrix: a row for each token chosen, a column for each token seen."""

from functools import partial

from ..drawing.frames import Pane, more
from ..drawing.inks import heat
from ..drawing.marks import SHADE_STEPS, SHADES, shade
from ..drawing.rows import Row, Span, choice, clamp, fit, window
from ..text import clip, left, token_text
from .strips import Column, header, target_of
from .view import View

ASIDE = 18


def _cell(weight: float, size: int) -> Span:
    glyph = shade(weight)
    return Span(glyph.ljust(size), "line") if glyph == SHADES[0] else Span(glyph * size, heat(0.1 + weight**0.5))


def matrix_pane(view: View, width: int, height: int) -> Pane:
    head, total = view.choices.head, len(view.tokens)
    label = 3 if view.model.unit == "character" else 11
    room = width - label - ASIDE
    shown = window(total - 1, height - 1, view.position - 1)
    least, most = (1, 2) if view.model.unit == "character" else (2, 8)
    size = clamp(room // max(shown.stop, 1), least, most)
    seen = window(shown.stop, room // size, view.position - room // size // 2 + 4)
    texts = (token_text(view.label(at)) for at in seen)
    names = (text if len(text) <= size else clip(text.lstrip("·") or text, size + 1)[:-1] or text[:1] for text in texts)
    columns = [Column(at, name, size) for at, name in zip(seen, names, strict=True)]
    rows: list[Row] = [[Span(" " * label), *fit(header(view, columns, -1), room), Span(" looks at", "dim")]]
    for position in (index + 1 for index in shown):
        weights, target = view.weights(head, position), target_of(view, head, position)
        values = [] if weights is None else weights[seen.start : seen.stop].tolist()
        cells = [_cell(value, size) for value in values]
        ink = "cursor" if position == view.position else "dim" if position < view.start else ""
        name = [Span(left(token_text(view.label(position)), label - 1), ink), Span(" ")]
        aside = [Span(f" {left(target[0], ASIDE - 6)}", "soft"), Span(f"{target[1]:5.0%}", "dim")] if target else []
        row = [*name, *fit(cells, room), *aside]
        rows.append(choice(row, width, position == view.position, partial(view.clicks.position, position)))
    key = "  ".join(f"{glyph} {step:.0%}" for glyph, step in zip(SHADES[1:], SHADE_STEPS, strict=True))
    title = f"Attention of {head}{' (off)' * (head in view.off)}"
    return Pane(title, rows, more(shown, total - 1), f"Each row sums to 100%. From: {key}")
