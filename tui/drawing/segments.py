"""From rows of spans to Rich's segments."""

from itertools import groupby

from rich.segment import Segment

from .inks import style_of
from .rows import Row


def segments_of(row: Row, palette: str) -> list[Segment]:
    """Neighbours in one ink become one segment."""
    runs = groupby((span for span in row if span.text), lambda span: span.ink)
    return [Segment("".join(span.text for span in spans), style_of(ink, palette)) for ink, spans in runs]
