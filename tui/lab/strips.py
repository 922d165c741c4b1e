"""The Attention pane: a strip for each head, with a column under each token."""

from dataclasses import dataclass
from functools import partial

from rich.cells import cell_len

from ...engine.analysis.attention import MEASURES, looks_at
from ...engine.transformer.config import Head
from ..drawing.frames import Pane
from ..drawing.inks import heat
from ..drawing.marks import column
from ..drawing.rows import Row, Span, clamp, fit, inked, wrap
from ..text import clip, left, quoted, reserving, token_text
from .view import View

WIDEST_COLUMN = 12


@dataclass(frozen=True)
class Column:
    position: int
    text: str
    width: int


def column_at(view: View, position: int, least: int = 1) -> Column:
    text = clip(reserving(token_text(view.label(position))), WIDEST_COLUMN)
    return Column(position, text, max(cell_len(text), least))


def columns_from(view: View, positions: range, room: int, least: int = 1) -> list[Column]:
    """As many as fit, in the order of `positions`."""
    columns: list[Column] = []
    for position in positions:
        room -= (made := column_at(view, position, least)).width
        if room < 0:
            break
        columns.append(made)
    return columns


def header(view: View, columns: list[Column], marked: int) -> Row:
    def ink(c: Column) -> str:
        return "cursor" if c.position == marked else "faint" if c.text in "·↵" else "dim" * (c.position < view.start)

    return [Span(left(c.text, c.width), ink(c), partial(view.clicks.position, c.position)) for c in columns]


def _scrolled(view: View, room: int) -> list[Column]:
    """From the answer's start if the cursor allows, and otherwise moving as little as possible."""
    total, position = len(view.tokens), view.position
    least = 2 if view.model.unit == "character" and 2 * len(view.run.steps) <= room and room > 70 else 1
    first = view.choices.first_column or view.start
    first = min(first if view.in_prompt else max(first, view.start), position)
    leading = columns_from(view, range(min(position + 2, total - 1), 0, -1), room, least)
    if not view.in_prompt and leading and leading[-1].position <= view.start:
        first = view.start
    view.choices.first_column = first = min(max(first, leading[-1].position if leading else first), position)
    return [c for c in columns_from(view, range(first, total), room, least) if c.position < view.end]


def head_label(view: View, head: Head, width: int) -> Span:
    ink = "bad" if head in view.off else "accent bold" if head == view.choices.head else "soft"
    return Span(f"{head}{'✗' if head in view.off else ''}".ljust(width), ink, partial(view.clicks.choose_head, head))


def label_width(view: View) -> int:
    return len(str(view.model.heads[-1])) + 2


def strip(
    view: View, head: Head, columns: list[Column], values: list[float | None], height: int, marked: int
) -> list[Row]:
    rows: list[Row] = [[] for _ in range(height)]
    for c, value in zip(columns, values, strict=True):
        ink = "faint" if head in view.off or value is None else heat(value)
        ink, gap = ink + " band" * (c.position == marked), c.width > 2
        for row, glyph in zip(rows, " " * height if value is None else column(value, height), strict=True):
            row.append(Span(glyph * (c.width - gap) + " " * gap, ink, partial(view.clicks.position, c.position)))
    return rows


def target_of(view: View, head: Head, position: int) -> tuple[str, float] | None:
    """The token that a head looks at most, and the weight it gives it."""
    row = view.weights(head, position)
    if row is None:
        return None
    at = looks_at(row, view.focus)
    is_sink = at == 0 and view.model.unit == "token"
    return "first token" if is_sink else quoted(view.label(at)), float(row[at])


def _aside(view: View, head: Head, width: int) -> Row:
    row, target = view.weights(head, view.position), target_of(view, head, view.position)
    if row is None or target is None:
        return []
    measure = MEASURES[view.choices.measure]
    aside = [Span(measure.form.format(float(measure.of(row, view.focus))).rjust(5), "bold")]
    if width > 5:
        aside += [Span(f"  {left(target[0], width - 12)}", "soft"), Span(f"{target[1]:5.0%}", "dim")]
    return inked(aside, "faint") if head in view.off else aside


def _readout(view: View) -> tuple[str, ...]:
    head, measure = view.choices.head, MEASURES[view.choices.measure]
    row = view.weights(head, view.position)
    if row is None:
        return ("",)
    value = measure.form.format(float(measure.of(row, view.focus)))
    did = measure.sentence.format(value=value, focus=view.focus.name, unit=view.model.unit)
    verb = "Before" if view.in_prompt else "Choosing"
    who, token = f"{head}{' (off)' * (head in view.off)}", quoted(view.label(view.position))
    return f"{verb} {token}, {who} {did}.", f"{who} {did}.", f"{who} at {token}: {value}"


def strips_pane(view: View, width: int, height: int) -> Pane:
    measure, heads = MEASURES[view.choices.measure], view.choices.rows[: height - 1]
    title = f"Attention · {measure.title.format(focus=view.focus.name)}"
    if not heads or not view.run.steps:
        return Pane(title, wrap("The strips appear with the first token of the answer.", width, "dim"))
    label, tall = label_width(view), max((height - 1) // len(heads), 1)
    aside = 5 if width < 60 else 17 if view.model.unit == "character" else 23
    room = width - label - aside - 1
    columns = _scrolled(view, room)
    caption = Span(" here" + "  looks at" * (aside > 5), "dim")
    earlier = bool(columns) and columns[0].position not in (1, view.start)
    later = Span("›" if columns and columns[-1].position < view.end - 1 else " ", "accent")
    rows = [
        [
            Span("‹ ".rjust(label) if earlier else " " * label, "accent"),
            *fit(header(view, columns, view.position), room),
            later,
            caption,
        ]
    ]
    for head in heads:
        weights = (view.weights(head, c.position) for c in columns)
        values = [None if w is None else float(measure.of(w, view.focus)) / measure.ceiling(len(w)) for w in weights]
        *upper, lowest = strip(view, head, columns, values, tall, view.position)
        rows += [[Span(" " * label), *row] for row in upper]
        rows.append([head_label(view, head, label), *fit(lowest, room + 1), *_aside(view, head, aside)])
    return Pane(title, rows, readout=_readout(view))


def gaze_pane(view: View, width: int, height: int) -> Pane:
    """The cursor's own row of each head, under the text that it looks at."""
    title, heads = "Where each head looks from here", view.choices.rows[: height - 1]
    if not heads or not view.run.steps:
        return Pane(title, [])
    label, tall = label_width(view), max((height - 1) // len(heads), 1)
    room = width - label - 6
    least = clamp(room // (view.position + 1), 1, 4 if view.model.unit == "character" else 1)
    columns = columns_from(view, range(view.position, -1, -1), room, least)[::-1]
    chosen = view.weights(view.choices.head, view.position)
    if chosen is not None and columns and (at := looks_at(chosen, view.focus)) < columns[0].position:
        columns = columns_from(view, range(max(at - 4, 0), view.position), room, least)  # go to where it looks
    rows = [[Span(" " * label), *fit(header(view, columns, view.position), room), Span("   top", "dim")]]
    for head in heads:
        row, target = view.weights(head, view.position), target_of(view, head, view.position)
        top = max(target[1], 1e-9) if target else 1
        values = [None if row is None or c.position >= len(row) else float(row[c.position]) / top for c in columns]
        *upper, lowest = strip(view, head, columns, values, tall, -1)
        rows += [[Span(" " * label), *part] for part in upper]
        rows.append([head_label(view, head, label), *fit(lowest, room), Span(f"{top:6.0%}" * bool(target), "dim")])
    target = target_of(view, view.choices.head, view.position)
    readout = (
        f"{view.choices.head} looks most at {target[0]}. Each strip is scaled to its top weight." if target else ""
    )
    hidden = (
        f"{columns[0].position:,} to {columns[-1].position:,} of {view.position:,}"
        * (0 < len(columns) <= view.position)
        if columns
        else ""
    )
    return Pane(title, rows, hidden, readout)
