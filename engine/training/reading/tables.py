"""Rows of cells as records, whether they came from text or from a workbook."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

from ...errors import LabError
from ...tables.delimited import SEPARATORS, TITLE_ROWS, Row, rows_in, separator_under_header
from ...tables.report import Report
from .names import ANSWER, QUESTION, name_a_pair, plain_name
from .records import Field, Record

SAMPLE_ROWS = 500


def table_records(rows: Iterable[Row], report: Report) -> Iterator[Record]:
    """Columns under a header that names them, or else just two columns."""
    rows = iter(rows)
    top = list(islice(rows, SAMPLE_ROWS))
    if header := find_header(top):
        names, first_line = header.cells, header.line + 1
    else:
        names, first_line = _unnamed_columns(top, report)
    width = max(column for column, name in enumerate(names) if name) + 1
    for row in chain(top, rows):
        if row.line < first_line:
            if row is not header:
                report.note("Passed over, as a title", row.line)
        elif header and row.cells == header.cells:
            report.note("Passed over, as the header again", row.line)
        elif any(row.cells[width:]):
            raise LabError(
                f"line {row.line} has more cells than the {width} expected. "
                'Put "quotes" around a text that holds the separator, or name the column in a header.'
            )
        else:
            yield record_of(row, names, report)


def record_of(row: Row, names: list[str], report: Report) -> Record:
    if any("\n" in cell for cell in row.cells):
        report.note("The lines of a cell are joined", row.line)
    columns = enumerate(zip_longest(names, row.cells, fillvalue=""), 1)
    return Record(row.line, [Field(name or f"column {number}", [cell]) for number, (name, cell) in columns])


def find_header(rows: list[Row]) -> Row | None:
    for index, row in enumerate(rows[:TITLE_ROWS]):
        if name_a_pair(row.cells):
            # Below rows of its own shape, "front,back" is a card like any other.
            among_its_like = any(above.filled == row.filled for above in rows[:index])
            if not among_its_like or not {QUESTION, "q"}.isdisjoint(map(plain_name, row.cells)):
                return row
    return None


def _unnamed_columns(rows: list[Row], report: Report) -> tuple[list[str], int]:
    """Names for the two columns in use, and the line of the first pair."""
    full = [row for row in rows if len(row.filled) > 1]
    twos = [row for row in full if len(row.filled) == 2]
    if not twos or len(twos) < len(full) / 2:
        raise LabError("cannot tell which columns to learn. Name them question and answer in a header row.")
    question, answer = twos[0].filled
    report.note(f"No header names the columns question and answer, so line {full[0].line} is a pair too.")
    if all(row.cells[-1].endswith("?") and not row.cells[0].endswith("?") for row in twos):
        question, answer = answer, question
        report.note("The questions are taken from the second column, since only it asks.")
    names = [""] * (max(question, answer) + 1)
    names[question], names[answer] = QUESTION, ANSWER
    return names, full[0].line


def find_separator(lines: list[str]) -> tuple[str, bool]:
    """The likeliest separator, and whether the text is plainly a table: it has a header, or regular rows."""
    if separator := separator_under_header(lines, name_a_pair):
        return separator, True
    samples = {each: list(islice(rows_in(lines, each, Report()), SAMPLE_ROWS)) for each in SEPARATORS}

    def regularity(separator: str) -> float:
        """The share of rows with two cells. Prose has no tabs between its words, so there more cells count too."""
        counts = [len(row.filled) for row in samples[separator]]
        titles = next((at for at, count in enumerate(counts[:3]) if count > 1), 0)
        regular = [count == 2 or (count > 2 and separator == "\t") for count in counts[titles:]]
        return sum(regular) / max(len(regular), 2)

    separator = max(SEPARATORS, key=regularity)
    return separator, regularity(separator) >= (0.5 if separator == "\t" else 0.8)
