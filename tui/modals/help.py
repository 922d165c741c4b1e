"""A screen's keys, and the glossary."""

from functools import partial

from ..drawing.rows import Row, Span, beside, exactly, fit, wrap
from ..glossary import glossary
from ..keys import GROUPS
from .reader import Reader

COLUMN_WIDTH = 35  # at least
WIDE_COLUMN_WIDTH = 48


def help_dialog(screen: str, about: str) -> Reader:
    return Reader(f"Keys of the {screen} screen", partial(_keys, screen, about), "widest")


def _keys(screen: str, about: str, width: int) -> list[Row]:
    count = max(width // (COLUMN_WIDTH if width < 100 else WIDE_COLUMN_WIDTH), 1)
    size = width // count
    columns: list[list[Row]] = [[] for _ in range(count)]
    for group, entries in GROUPS.items():
        if keys := [key for key in entries if screen in key.screens and key.keys]:
            margin = max(len(key.shown) for key in keys) + 2
            shortest = min(columns, key=len)
            shortest.append([Span(group, "bold")])
            for key in keys:
                for index, line in enumerate(wrap(key.does, size - margin - 2)):
                    shortest.append([Span(("" if index else key.shown).ljust(margin), "accent"), *line])
            shortest.append([])
    height = max(map(len, columns)) - 1
    table = beside(*([fit(row, size) for row in exactly(column, height)] for column in columns))
    opening = f"{about} d describes the focused pane, ] goes to the next screen, and L starts a lesson."
    return [*wrap(opening, width, "soft"), [], *table]


def glossary_dialog(terms: list[str] | None = None) -> Reader:
    """All terms, or some."""

    def lay_out(width: int) -> list[Row]:
        entries = ([[Span(term, "accent bold")], *wrap(glossary()[term], width), []] for term in terms or glossary())
        return [row for entry in entries for row in entry][:-1]

    return Reader("Glossary", lay_out)
