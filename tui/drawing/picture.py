"""What a pane shows: its rows, and the labels on its top and bottom edges."""

from dataclasses import dataclass, field

from .rows import Row, Span, clipped, width_of

Wording = str | Row
Label = Wording | tuple[Wording, ...]  # of several wordings, the first that fits is shown
GAP = 3  # cells of the edge, at least, between two labels


@dataclass(frozen=True)
class Picture:
    title: str
    rows: list[Row] = field(default_factory=list)
    status: Label = ""  # at the top right
    readout: Label = ""  # at the bottom left: the chosen value, in words
    legend: Label = ""  # what the colours mean, wherever there is room for it
    stale: bool = False  # newer figures are on their way

    def edges(self, width: int, focused: bool) -> tuple[Row, Row]:
        """The labels of the top and the bottom edge, each within so many cells."""
        ink, rule = ("accent", "━") if focused else ("line", "─")

        def joined(start: Row, end: Row) -> Row:
            if not end:
                return start
            between = width - width_of(start) - width_of(end) - 2
            return [*start, Span(f" {rule * between} ", ink), *end] if start else [*end]

        title = clipped([Span(self.title, "accent bold" if focused else "bold")], width)
        beside_title = width - width_of(title) - GAP
        status = _fitted(self.status, "dim", beside_title)
        readout = _fitted(self.readout, "soft", width)
        for legend in filter(None, _wordings(self.legend, "dim")):
            beside_legend = width - width_of(legend) - GAP
            for wording in _wordings(self.readout, "soft"):
                if width_of(wording) <= beside_legend:
                    return joined(title, status), joined(wording, legend)
            if width_of(legend) + width_of(status) <= (beside_title - GAP if status else beside_title):
                return joined(title, joined_with(legend, status, Span(f" {rule} ", ink))), readout
        return joined(title, status), readout


def joined_with(first: Row, second: Row, between: Span) -> Row:
    return [*first, between, *second] if second else first


def _wordings(label: Label, ink: str) -> list[Row]:
    def as_row(wording: Wording) -> Row:
        if isinstance(wording, str):
            return [Span(wording, ink)] if wording else []
        return wording

    wordings = label if isinstance(label, tuple) else (label,)
    return list(map(as_row, wordings)) or [[]]


def _fitted(label: Label, ink: str, room: int) -> Row:
    wordings = _wordings(label, ink)
    return next((row for row in wordings if width_of(row) <= room), clipped(wordings[-1], room) if room > 5 else [])


def more(shown: range, count: int) -> tuple[str, ...]:
    """A status for a list that does not fit."""
    if len(shown) >= count or not shown:
        return ()
    return f"{shown.start + 1:,}-{shown.stop:,} of {count:,}", f"{len(shown)} of {count:,}"
