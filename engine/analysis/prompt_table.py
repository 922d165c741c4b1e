"""A set of prompts from a file: a table whose header names its columns, or one prompt on each line."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ..errors import LabError, excerpt
from ..files import Remark, read_text
from ..tables.delimited import TITLE_ROWS, Row, checked_rows, rows_in, separator_under_header
from ..tables.report import Report
from .cases import MAX_CASES, Case

NAMES = {
    "prompt": "prompt prompts clean cleanprompt question text",
    "corrupt": "corrupt corrupted corruptprompt corruptedprompt",
    "subject": "subject",
    "target": "target answer correct contains expected",
    "versus": "versus vs incorrect wrong",
}
FIELD_OF = {name: field for field, names in NAMES.items() for name in names.split()}
NO_HEADER = "no header names its columns. Call them prompt, corrupt, target and versus; only the first is needed."


def _field_named(cell: str) -> str | None:
    return FIELD_OF.get(re.sub(r"[\W_]", "", cell.lower()))


def _is_header(cells: list[str]) -> bool:
    return "prompt" in map(_field_named, cells)


def _is_wide_header(cells: list[str]) -> bool:
    return _is_header(cells) and sum(map(bool, cells)) > 1


def read_cases(path: Path, remark: Remark, encoding: str | None = None) -> list[Case]:
    report = Report()
    try:
        rows = list(islice(_rows(path, report, encoding), MAX_CASES + TITLE_ROWS + 1))
        cases = list(_cases(rows, path.name, report))
    except LabError as error:
        raise LabError(f"{path.name}: {error}") from error
    if sentences := report.sentences():
        remark(" ".join(sentences))
    return cases


def _rows(path: Path, report: Report, encoding: str | None) -> Iterable[Row]:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        from ..tables.workbook import workbook_rows

        return workbook_rows(path, report, _is_header, MAX_CASES)
    if suffix not in (".csv", ".tsv", ".tab", ".txt", ".text", ""):
        raise LabError(f"{suffix} files are not read. Save the table as CSV, TSV or .xlsx.")
    lines = read_text(path, encoding, report.note).split("\n")
    if separator := separator_under_header(lines, _is_wide_header):
        return checked_rows(lines, separator, report)
    rows = rows_in(lines, "\t", report)  # one column, in which a comma is part of the text
    top = list(islice(rows_in(lines, "\t", Report()), TITLE_ROWS))
    is_list = suffix in (".txt", ".text", "") and not any(_is_header(row.cells) or row.cells[1:] for row in top)
    return [Row(0, ["prompt"]), *islice(rows, MAX_CASES + 1)] if is_list else rows


def _cases(rows: list[Row], name: str, report: Report) -> Iterator[Case]:
    headers = [row for row in rows[:TITLE_ROWS] if _is_header(row.cells)]
    if not headers:
        raise LabError(NO_HEADER if rows else "the file is empty.")
    header = max(headers, key=lambda row: len(row.filled))  # a title may be "Prompts"
    fields = [_field_named(cell) for cell in header.cells]
    if twice := next((field for field in NAMES if fields.count(field) > 1), None):
        raise LabError(f"two of its columns give the {twice}. Rename or remove one.")
    for row in rows:
        if row.line < header.line:
            report.note("Passed over, as a title", row.line)
        elif row.cells in (header.cells, ["```"]):  # the header again, or the end of a table from a chat
            continue
        elif any(row.cells[len(fields) :]):
            raise LabError(f'line {row.line} has more cells than the header. Put "quotes" around a text with commas.')
        else:
            yield _case(row, header.cells, name, report)


def _case(row: Row, headings: list[str], name: str, report: Report) -> Case:
    given = {}
    for column in row.filled:
        if field := _field_named(headings[column]):
            given[field] = row.cells[column]
        elif headings[column] or "prompt" not in given:
            report.unused(f"the column {excerpt(headings[column]) if headings[column] else column + 1}")
        else:
            raise LabError(f"line {row.line} has a text under no heading, in column {column + 1}.")
    if "prompt" not in given:
        raise LabError(f"line {row.line} has no prompt.")
    return Case(**given, place=f"{name}, line {row.line}")
