"""Text with a separator, cut into rows of cells."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from ..errors import LabError
from .report import Report

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
TITLE_ROWS = 20  # how far down a header is looked for
MAX_ROW_LINES = 200  # a quote that is still open so far down is a stray one
IsHeader = Callable[[list[str]], bool]


class Row(NamedTuple):
    line: int  # on which it starts
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]


def rows_in(lines: list[str], separator: str, report: Report, start: int = 0) -> Iterator[Row]:
    """The rows that hold anything. Spreadsheets quote their cells; flash-card exports and people often do not."""
    space_after_quote = re.compile(f'" +(?={re.escape(separator)}|$)')
    while start < len(lines):
        stop = min(start + MAX_ROW_LINES, len(lines))
        ahead = (space_after_quote.sub('"', lines[at]) + "\n" for at in range(start, stop))
        reader = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
            taken = reader.line_num
        except csv.Error:
            cells = lines[start].split(separator)
            taken = 1
            report.note("A quote that does not enclose a cell is kept as a sign", start + 1)
        if any(cell.strip() for cell in cells):
            yield Row(start + 1, [cell.strip() for cell in cells])
        start += taken


def checked_rows(lines: list[str], separator: str, report: Report, start: int = 0) -> Iterator[Row]:
    """Two stray quotes make one cell of the rows between them. In a real cell a space follows each comma."""
    tight_separator = re.compile("\t" if separator == "\t" else re.escape(separator) + r"(?! )")
    for row in rows_in(lines, separator, report, start):
        for cell in row.cells:
            _, *further_lines = cell.split("\n")
            if further_lines and all(tight_separator.search(line) for line in further_lines if line.strip()):
                raise LabError(f"line {row.line} opens a quote that takes in the rows below it. Close it.")
        yield row


def separator_under_header(lines: list[str], is_header: IsHeader) -> str | None:
    """The separator with which one of the first rows is a header."""
    for separator in SEPARATORS:
        if any(is_header(row.cells) for row in islice(rows_in(lines, separator, Report()), TITLE_ROWS)):
            return separator
    return None
