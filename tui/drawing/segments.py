"""From rows of spans to Rich's segments, and to the texts that Textual's own widgets take."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.segment import Segment
from rich.text import Text

from .inks import style_of
from .rows import Row

Frame = Sequence[Iterable[Segment]]  # the screen, line by line


def segments_of(row: Row, palette: str) -> list[Segment]:
    """Neighbours in one ink become one segment."""
    runs = groupby((span for span in row if span.text), lambda span: span.ink)
    return [Segment("".join(span.text for span in spans), style_of(ink, palette)) for ink, spans in runs]


def styled(row: Row, palette: str) -> Text:
    """With no background, so that the widget's own shows. It is never read as markup."""
    parts = ((span.text, style_of(span.ink, palette, on_paper=False)) for span in row)
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis", end="")
