"""A study's table in the forms that the app and the command share."""

import csv
import io
import math
from collections.abc import Mapping, Sequence

from ..engine.studies.table import Row, Table, number
from .text import visible

DECADES = 8  # the span of a logarithmic bar


def bar_fraction(table: Table, row: Row, field: str) -> float:
    share = number(row, field) / table.scale
    return 1 + math.log10(max(share, 10.0**-DECADES)) / DECADES if table.logarithmic else share


def heading(field: str) -> str:
    return field.replace("_", " ")


def to_csv(rows: Sequence[Mapping[str, object]]) -> str:
    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = visible(value)
        # A spreadsheet would run such a text as a formula.
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text

    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(cell, rows[0]))
    writer.writerows([cell(value) for value in row.values()] for row in rows)
    return output.getvalue()
