"""A study's table with its bars, and the answers behind a row."""

from collections.abc import Callable, Sequence
from functools import partial

from rich.cells import cell_len

from ...engine.studies.table import Case, Table
from ..drawing.frames import Pane, more
from ..drawing.inks import series
from ..drawing.rows import Row, Span, choice, window, wrap
from ..tables import bar_fraction, heading
from ..text import bar, counted, left, right, visible

Pick = Callable[[int], object]


def table_rows(table: Table, chosen: int, focused: bool, pick: Pick, width: int, height: int) -> tuple[list[Row], str]:
    """The finding, then the table with a bar beside each charted figure. Also a status."""
    finding = wrap(table.finding, width, "mark")
    spacer: list[Row] = [[]] * (height > len(finding) + min(len(table.rows), 8) + 1)
    shown = window(len(table.rows), height - len(finding) - len(spacer) - 1, chosen)
    first = next(iter(table.rows[0]))
    cells = {first: [visible(table.name(row)) for row in table.rows]}
    cells |= {field: [visible(table.shown(row, field)) for row in table.rows] for field in table.forms}
    words = [field for field in cells if field == first or isinstance(table.rows[0][field], str)]
    sizes = {field: max(len(field), *map(cell_len, column)) + 1 for field, column in cells.items()}
    while (
        sum(sizes.values()) + 2 + 4 * len(table.chart) > width
        and sizes[widest := max(words, key=sizes.__getitem__)] > 8
    ):
        sizes[widest] -= 1
    room = max(width - 2 - sum(sizes.values()), 0) // len(table.chart)

    def line(texts: dict[str, str], index: int | None) -> Row:
        row = [Span("▸ " if index == chosen else "  ", "mark")]
        for field, text in texts.items():
            ink = series(table.chart.index(field)) if field in table.chart else "dim" if index is None else ""
            row.append(Span((left if field in words else right)(text, sizes[field] - 1) + " ", ink))
            if field in table.chart:
                fraction = 0 if index is None else bar_fraction(table, table.rows[index], field)
                row.append(Span(bar(fraction, room - 1) + " " * (room > 0), ink))
        return row

    body = [
        choice(
            line({f: column[at] for f, column in cells.items()}, at), width, focused and at == chosen, partial(pick, at)
        )
        for at in shown
    ]
    return [*finding, *spacer, line({field: heading(field) for field in cells}, None), *body], more(
        shown, len(table.rows)
    )


def cases_pane(
    name: str, legend: str, cases: Sequence[Case], chosen: int, focused: bool, pick: Pick, width: int, height: int
) -> Pane:
    note = min(max((len(case.note) for case in cases), default=0), 24)
    each = 1 if width >= 100 else 2
    prompt = min(max((cell_len(case.experiment.prompt) for case in cases), default=0) + 2, (width - note) // 2)
    shown = window(len(cases), height // each, chosen)
    rows: list[Row] = []
    for at in shown:
        case, marker = cases[at], Span("▸ " if focused and at == chosen else "  ", "mark")
        question, answer = visible(case.experiment.prompt), visible(case.text.strip())
        ink = (
            "good" if case.note == "correct" else "bad" if "loop" in case.note or "unfinished" in case.note else "soft"
        )
        verdict = Span(right(case.note, note), ink)
        lines = [[marker, Span(left(question, prompt), "dim"), Span(left(answer, width - prompt - note - 2)), verdict]]
        if each == 2:
            lines = [[marker, Span(left(question, width - note - 2), "dim"), verdict], [Span("    " + answer)]]
        rows += [choice(line, width, focused and at == chosen, partial(pick, at)) for line in lines]
    readout = "Enter opens it in the Lab." if focused else "Enter comes here."
    readout += f" Figures: {legend}." * bool(legend)
    return Pane(name, rows, more(shown, len(cases)) or counted(len(cases), "answer"), readout)
