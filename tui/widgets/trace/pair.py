"""The two prompts of a trace, token against token."""

from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len

from ....engine.analysis.pairs import Pair
from ....engine.analysis.trace_map import TraceMap
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, fit
from ...state.tracing import Tracing
from ...text import clip, left, quoted, reserving, token_text
from .pane import TracePane

LABEL_WIDTH, FIGURE_WIDTH = 9, 8


class Column(NamedTuple):
    position: int | None  # in the clean prompt
    clean: str
    corrupt: str

    @property
    def width(self) -> int:
        return max(cell_len(self.clean), cell_len(self.corrupt))


def _aligned(pair: Pair) -> list[tuple[int | None, int | None]]:
    """The positions of both prompts side by side. Of the stretch that differs, the ends are matched."""
    links: list[tuple[int | None, int | None]] = []
    last = -1, -1
    for own, partner in sorted(pair.partners.items()):
        links += reversed(list(zip_longest(range(own - 1, last[0], -1), range(partner - 1, last[1], -1))))
        links.append(last := (own, partner))
    return links


class PairPane(TracePane):
    def __init__(self, tracing: Tracing) -> None:
        super().__init__("pair", tracing, "Pair")

    def wanted_height(self, width: int) -> int:
        return 2

    def paint(self, width: int, height: int) -> Picture:
        if self.shown or not self.tracing.asked:
            return super().paint(width, height)
        case = self.tracing.asked.cases[0]
        texts = {"clean": case.prompt, "corrupt": case.corrupt or f"with noise on {case.subject}"}
        return Picture("Pair", [[Span(name.ljust(LABEL_WIDTH), "dim"), Span(text)] for name, text in texts.items()])

    def _columns(self, shown: TraceMap) -> list[Column]:
        model, pair = self.tracing.session.model, shown.pair

        def text(token: int) -> str:
            return clip(reserving(token_text(model.label(token))), 14)

        columns = []
        for own, partner in _aligned(pair):
            clean = "" if own is None else text(pair.clean[own])
            is_blurred = pair.noise is not None and own in pair.noise.positions
            corrupt = "" if partner is None else text(pair.corrupt[partner])
            if is_blurred:
                corrupt = "░" * cell_len(clean)
            columns.append(Column(own, clean, corrupt))
        return columns

    def _in_view(self, columns: list[Column], room: int, chosen: int | None) -> range:
        """Outwards from the first difference, or from the chosen position if both do not fit."""
        differing = next((at for at, each in enumerate(columns) if each.clean != each.corrupt), 0)
        own = next((at for at, each in enumerate(columns) if chosen is not None and each.position == chosen), differing)
        first, last = sorted((differing, own))
        if sum(each.width for each in columns[first : last + 1]) > room:
            first = last = own
        room -= sum(each.width for each in columns[first : last + 1])
        while True:
            before = first, last
            if last + 1 < len(columns) and columns[last + 1].width <= room:
                last, room = last + 1, room - columns[last + 1].width
            if first and columns[first - 1].width <= room:
                first, room = first - 1, room - columns[first - 1].width
            if before == (first, last):
                return range(first, last + 1)

    def picture_of(self, shown: TraceMap, width: int, height: int) -> Picture:
        columns = self._columns(shown)
        room = width - LABEL_WIDTH - FIGURE_WIDTH
        chosen = None if shown.is_by_head else self.tracing.cell()[1]
        in_view = self._in_view(columns, room - 2, chosen)
        rows = []
        for side, ink in (("clean", "series0 bold"), ("corrupt", "series1 bold")):
            row: Row = [Span("…" if in_view.start else "", "dim")]
            for each in columns[in_view.start : in_view.stop]:
                own = "soft" if each.clean == each.corrupt else ink
                mark = " band under" if chosen is not None and each.position == chosen else ""
                text = getattr(each, side)
                row.append(Span(left(text, each.width), own + mark) if text else Span("╌" * each.width, "faint"))
            row.append(Span("…" if in_view.stop < len(columns) else "", "dim"))
            figure = Span(f"{getattr(shown, side):+{FIGURE_WIDTH}.2f}", "bold")
            rows.append([Span(side.ljust(LABEL_WIDTH), ink.split()[0]), *fit(row, room), figure])
        title = f"Pair{self.of_set}" if self.tracing.session.inquiry.clean or self.of_set else "Pair · an example"
        pinned = "pinned: " if self.tracing.session.inquiry.target and not self.of_set else ""
        remark = [Span(shown.remark, "mark")] if shown.remark else self._note()
        return Picture(title, rows, (pinned + shown.measure, shown.measure), remark)

    def _note(self) -> str:
        session = self.tracing.session
        if session.experiment.edits:
            return "the intact model; edits do not act here"
        if self.of_set:
            return ""
        if not session.inquiry.clean:
            return "l starts a pair from the Lab's text, and e types one"
        if not session.inquiry.target:
            return "No target was named, so the likeliest tokens are compared. F names one."
        return ""

    def explanation(self) -> str:
        if not (shown := self.shown):
            return self.why_empty[0]
        target = quoted(self.tracing.session.model.label(shown.target.token))
        return (
            f"The clean prompt leads to {target}. The corrupt one is like it, but leads elsewhere. The measure is the "
            f"{shown.measure}: {shown.clean:+.2f} on the one and {shown.corrupt:+.2f} on the other. A trace asks which "
            "places inside the model carry that difference. e types a pair of your own, and l takes the Lab's text."
        )
