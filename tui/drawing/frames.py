"""A pane in its frame. The bottom edge carries the line that reads out the selected value."""

from collections.abc import Callable
from dataclasses import dataclass

from .rows import Click, Row, Span, clipped, exactly, fit, inked, width_of

Label = str | Row | tuple[str, ...]  # of several wordings, the first that fits is shown


@dataclass(frozen=True)
class Pane:
    title: str
    rows: list[Row]
    status: Label = ""  # at the top right
    readout: Label = ""
    stale: bool = False  # newer figures are on their way


Painter = Callable[[int, int], Pane]  # from the width and the height inside the frame


def _label(text: Label, ink: str, room: int) -> Row:
    if isinstance(text, tuple):
        text = next((wording for wording in text if Span(wording).width <= room - 2), text[-1])
    row = [Span(text, ink)] if isinstance(text, str) else text
    return [Span(" "), *clipped(row, room - 2), Span(" ")] if width_of(row) and room > 5 else []


def framed(paint: Painter, width: int, height: int, focused: bool = False, click: Click | None = None) -> list[Row]:
    pane = paint(width - 4, height - 2)
    ink = "accent" if focused else "line"
    corners, across, side = ("┏┓┗┛", "━", "┃") if focused else ("╭╮╰╯", "─", "│")

    def edge(ends: str, start: Row, end: Row) -> Row:
        rule = Span(across * (width - 3 - width_of(start) - width_of(end)), ink)
        return [Span(ends[0] + across, ink), *start, rule, *end, Span(ends[1], ink)]

    title = _label(pane.title, "accent bold" if focused else "bold", width - 4)
    status = _label(pane.status, "dim", width - 5 - width_of(title))
    body = exactly(pane.rows, height - 2)
    start, end = Span(f"{side} ", ink), Span(f" {side}", ink)
    rows = [
        edge(corners[:2], title, [*status, Span(across, ink)]),
        *([start, *fit(inked(row, "faint") if pane.stale else row, width - 4), end] for row in body),
        edge(corners[2:], _label(pane.readout, "soft", width - 3), []),
    ]
    if click:
        rows = [[Span("", "", click), *row] for row in rows]  # see `click_at`
    return rows


def click_at(row: Row, x: int) -> list[Click]:
    """What a click on this cell does: first for the pane around it, then for the span itself."""
    pane: list[Click] = []
    for span in row:
        if span.click and not span.text:
            pane = [span.click]
        x -= span.width
        if x < 0:
            return [*pane, span.click] if span.click else pane
    return []


def more(shown: range, count: int) -> str:
    """A status for a list that does not fit."""
    above, below = shown.start, count - shown.stop
    return " ".join(f"{arrow}{hidden:,}" for arrow, hidden in (("↑", above), ("↓", below)) if hidden > 0)
