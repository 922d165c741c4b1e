"""Pairs as CSV or TSV, the way spreadsheets save them."""

import csv
import io
from dataclasses import replace

from ...errors import LabError
from .pairs import Reading, find_columns, passed_over, reading_of

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
GLOSSARY_HEADERS = {f"{a} {b}" for a in ("term", "word") for b in ("definition", "meaning", "translation")}
UNENDING = "…"  # stands for the rest of a file after a cell that never ends
Row = tuple[int, list[str]]  # the line on which it starts, and its cells


def _rows(text: str, separator: str) -> list[Row]:
    """The rows that hold anything."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append((line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error:  # a cell of over 128 KB
        rows.append((line, [UNENDING]))
    return rows


def _is_data(cells: list[str], above: list[Row]) -> bool:
    """Below rows of its own shape, "front,back" is a pair of words and no header."""
    alike = any(list(map(bool, row)) == list(map(bool, cells)) for _, row in above)
    return alike and "question" not in " ".join(cells).lower()


def _asks(cell: str) -> bool:
    return cell.endswith(("?", "？"))


def read_table(text: str, certain: bool) -> Reading | None:
    """Columns under a header that names them, or else just two columns."""
    tables = {separator: _rows(text[:200_000], separator) for separator in SEPARATORS}
    for separator, sample in tables.items():
        for place, (_, cells) in enumerate(sample[:20]):
            if (columns := find_columns(cells)) and not _is_data(cells, sample[:place]):
                return _under_header(_rows(text, separator), place, columns, separator)

    def regularity(separator: str) -> float:
        filled = [sum(map(bool, cells)) for _, cells in tables[separator]]
        return sum(count == 2 for count in filled) / max(len(filled), 1)

    separator = max(SEPARATORS, key=regularity)
    rows = _rows(text, separator)
    asking = [place for place, (_, cells) in enumerate(rows) if any(map(_asks, cells))]
    if not certain and (regularity(separator) < 0.8 or (separator != "\t" and len(asking) < len(rows) / 2)):
        return None
    full = [place for place, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1]
    used = sorted({at for place in full for at, cell in enumerate(rows[place][1]) if cell})
    if regularity(separator) < 0.5:
        raise LabError("cannot tell which columns to learn. Name them question and answer in a header row.")
    # Where every other row asks something, a first row that does not is a header in words unknown here.
    headed = (len(full) > 3 and asking == full[1:]) or " ".join(rows[full[0]][1]).lower().strip() in GLOSSARY_HEADERS
    first = min(full[0], *asking[:1], len(rows)) + headed
    marks = [sum(_asks(cell) for _, cells in rows for cell in cells[at : at + 1]) for at in used[:2]]
    columns = (used[1], used[0]) if marks[1] > len(full) / 2 > marks[0] else (used[0], used[1])
    reading = _body(rows[first:], rows[:first], columns, used[1] + 1, separator)
    notes = [] if headed or first in asking else [f"No header was found, so line {rows[first][0]} is a pair too."]
    return replace(reading, notes=(*reading.notes, *notes))


def _under_header(rows: list[Row], place: int, columns: tuple[int, int], separator: str) -> Reading:
    header = rows[place][1]
    width = max(at for at, name in enumerate(header) if name) + 1
    body = [row for row in rows[place + 1 :] if row[1] != header]
    reading = _body(body, rows[:place], columns, width, separator)
    unused = [name for at, name in enumerate(header) if name and at not in columns]
    notes = [f"Columns not used: {', '.join(unused)}."] if unused else []
    return replace(reading, notes=(*reading.notes, *notes))


def _body(
    rows: list[Row],
    above: list[Row],
    columns: tuple[int, int],
    width: int,
    separator: str,
) -> Reading:
    entries = []
    for line, cells in rows:
        if cells == [UNENDING]:
            raise LabError(f"line {line} opens a quote that takes in the rows below it. Close it.")
        if any(cells[width:]):
            raise LabError(
                f"line {line} has more cells than the {width} expected. "
                f'Put "quotes" around a text that holds a {SEPARATORS[separator]}.'
            )
        question, answer = (cells[at] if at < len(cells) else "" for at in columns)
        if any(separator in row for row in f"{question}\n{answer}".split("\n")[2:] if "?" + separator in row):
            raise LabError(f"line {line} opens a quote that takes in the rows below it. Close it.")
        entries.append((line, question, answer))
    notes = passed_over([line for line, _ in above], "as a title or header")
    return reading_of(entries, f"{SEPARATORS[separator]}-separated columns", notes)
