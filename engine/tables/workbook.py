"""An .xlsx workbook as rows of cells."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from ..errors import LabError
from ..files import MAX_TEXT_BYTES, explaining
from .delimited import TITLE_ROWS, IsHeader, Row
from .report import Report

MAX_UNPACKED_BYTES = 5 * MAX_TEXT_BYTES  # its XML takes several times the room of its text
PLAIN_NUMBER_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")  # 000, 0.00 or 0%


def workbook_rows(path: Path, report: Report, is_header: IsHeader, limit: int) -> list[Row]:
    """Those of the first sheet with a header, or else of the first that holds anything."""
    with explaining("read", path), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            if sum(member.file_size for member in ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise LabError(f"unpacked, it is over the limit of {MAX_UNPACKED_BYTES // 10**6} MB. Use a part of it.")
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                sheet = _chosen_sheet(book.worksheets, report, is_header)
                return list(islice(_rows(sheet, report), limit + TITLE_ROWS + 1))
        except (LabError, MemoryError):
            raise
        except Exception as error:  # the library passes on whatever its zip and XML readers raise
            raise LabError(f"it is damaged, locked with a password, or no .xlsx workbook ({error}).") from error


def _chosen_sheet(sheets: list[Any], report: Report, is_header: IsHeader) -> Any:
    tops = {sheet: list(islice(_rows(sheet, Report()), TITLE_ROWS)) for sheet in sheets}
    filled = [sheet for sheet in sheets if tops[sheet]]
    if not filled:
        raise LabError("the workbook is empty.")
    has_header = {sheet: any(is_header(row.cells) for row in tops[sheet]) for sheet in filled}
    chosen = max(filled, key=lambda sheet: (sheet.sheet_state == "visible", has_header[sheet]))
    for sheet in filled:
        if sheet is not chosen:
            report.unused(f"the sheet {sheet.title}")
    return chosen


def _rows(sheet: Any, report: Report) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record too small a size, and the rows past it would be lost
    for line, cells in enumerate(sheet.iter_rows(), 1):
        texts = [_as_shown(cell, line, report).strip() for cell in cells]
        if any(texts):
            yield Row(line, texts)


def _as_shown(cell: Any, line: int, report: Report) -> str:
    value = cell.value
    if cell.data_type == "e":
        report.note("A cell that shows an error is taken as empty", line)
        return ""
    if value is None or isinstance(value, str | bool):
        return "" if value is None else str(value)
    if isinstance(value, int | float) and (form := PLAIN_NUMBER_FORMAT.fullmatch(cell.number_format)):
        digits, decimals, percent = form.groups("")
        return f"{value * (100 if percent else 1):0{len(digits)}.{len(decimals)}f}{percent}"
    if cell.number_format != "General":
        report.note("A date or a number is read by its value, without its format", line)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return f"{value:.15g}" if isinstance(value, float) else str(value)
