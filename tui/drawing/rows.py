"""A pane's content is a list of rows, and a row is a list of spans."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from rich.cells import cell_len, chop_cells, split_text

from ..text import reserving, visible

Click = Callable[[], object]


@lru_cache(maxsize=8192)
def _harmless(text: str) -> tuple[str, int]:
    """With its width in cells. A frame has thousands of spans, and nearly all were in the last one too."""
    text = reserving(visible(text, attached=True))
    return text, cell_len(text)


class Span:
    """Text in one ink. It is made `visible` here, so nothing that is drawn can act on the terminal."""

    __slots__ = ("click", "ink", "text", "width")

    def __init__(self, text: str, ink: str = "", click: Click | None = None) -> None:
        self.text, self.width = _harmless(text)
        self.ink, self.click = ink, click


Row = list[Span]


def width_of(row: Iterable[Span]) -> int:
    return sum(span.width for span in row)


def text_of(row: Iterable[Span]) -> str:
    return "".join(span.text for span in row)


def split(row: Row, at: int) -> tuple[Row, Row]:
    """The first `at` cells, and the rest."""
    for index, span in enumerate(row):
        if span.width > at:
            first, second = (Span(part, span.ink, span.click) for part in split_text(span.text, at))
            return [*row[:index], first], [second, *row[index + 1 :]]
        at -= span.width
    return row, []


def clipped(row: Row, width: int) -> Row:
    if width_of(row) <= width:
        return row
    return [*split(row, width - 1)[0], Span("…", "dim")] if width > 0 else []


def fit(row: Row, width: int) -> Row:
    """Exactly so wide."""
    spare = width - width_of(row)
    return [*row, Span(" " * spare)] if spare > 0 else clipped(row, width)


def spread(start: Row, end: Row, width: int) -> Row:
    end = clipped(end, width)
    return fit(start, width - width_of(end)) + end


def inked(row: Row, ink: str) -> Row:
    """With a further ink on top."""
    return [Span(span.text, f"{span.ink} {ink}", span.click) for span in row]


def choice(row: Row, width: int, selected: bool, click: Click | None = None) -> Row:
    """One line of a list."""
    under = "band " if selected else ""
    return [Span(span.text, under + span.ink, span.click or click) for span in fit(row, width)]


def wrap(text: str | Row, width: int, ink: str = "") -> list[Row]:
    """Broken at spaces, or within a word that is longer than a line."""
    rows: list[Row] = [[]]
    used = 0
    width = max(width, 2)
    for word in _words([Span(text, ink)] if isinstance(text, str) else text):
        if used and used + cell_len("".join(span.text for span in word).rstrip()) > width:
            rows.append([])
            used = 0
        for span in word:
            for piece in chop_cells(span.text, width) if cell_len(span.text.rstrip()) > width else [span.text]:
                if used and piece.strip() and used + cell_len(piece.rstrip()) > width:
                    rows.append([])
                    used = 0
                rows[-1].append(Span(piece, span.ink, span.click))
                used += rows[-1][-1].width
    return [split(row, width)[0] for row in rows]


def _words(row: Row) -> list[Row]:
    """Each with the spaces after it. A word may change its ink, as a bold figure does before its full stop."""
    words: list[Row] = []
    for span in row:
        for part in re.findall(r"[^ ]+ *| +", span.text):
            if not words or words[-1][-1].text.endswith(" "):
                words.append([])
            words[-1].append(Span(part, span.ink, span.click))
    return words


def exactly(rows: Sequence[Row], height: int) -> list[Row]:
    """Cut or filled up to so many rows."""
    return [*rows[:height], *([] for _ in range(height - len(rows)))]


def beside(*blocks: Sequence[Row]) -> list[Row]:
    """Blocks of one height, side by side."""
    return [[span for part in parts for span in part] for parts in zip(*blocks, strict=True)]


def click_at(row: Row, x: int) -> Click | None:
    for span in row:
        x -= span.width
        if x < 0:
            return span.click
    return None


def window(count: int, room: int, selected: int) -> range:
    """Which of so many lines to show, so that the selected one stays near the middle."""
    first = max(0, min(selected - room // 2, count - room))
    return range(first, min(first + max(room, 0), count))


def clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))
