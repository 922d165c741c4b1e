"""`llmlab study`."""

from argparse import Namespace
from typing import Any

from ...engine.errors import LabError
from ...engine.models.addresses import public_name
from ...engine.studies.catalog import STUDIES, studying
from ...engine.studies.table import Table
from ..tables import bar_fraction, heading, to_csv
from ..text import visible
from .experiments import model_from
from .output import meter, print_json, print_table, wait_for


def study(args: Namespace) -> None:
    if args.json and args.csv:
        raise LabError("Choose --json or --csv, not both.")
    names = [args.model] + ([args.beside] if args.beside else [])
    tables = [(public_name(name), wait_for(studying(args.name, model_from(name)), args.name)) for name in names]
    if args.json:
        first, *other = (_as_data(name, table, args.answers) for name, table in tables)
        print_json({"study": args.name, **first, **({"beside": other[0]} if other else {})})
    elif args.csv:
        rows = [({"model": name} if args.beside else {}) | row for name, table in tables for row in table.rows]
        print(to_csv(rows), end="")
    else:
        print(STUDIES[args.name].question, STUDIES[args.name].legend, sep="\n")
        if args.beside:
            _print_joined(tables)
        for name, table in tables:
            if args.beside:
                print(f"\n{visible(name)}: {visible(table.finding)}")
            else:
                print(f"\n{visible(name)}")
                _print(table)
            if args.answers:
                _print_answers(table)


def _as_data(name: str, table: Table, with_answers: bool) -> dict[str, Any]:
    data: dict[str, Any] = {"model": name, "finding": table.finding, "rows": table.rows}
    if with_answers:
        data["answers"] = [
            [{"prompt": case.experiment.prompt, "text": case.text, "note": case.note} for case in cases]
            for cases in table.cases
        ]
    return data


def _print_joined(tables: list[tuple[str, Table]]) -> None:
    """Each field for both models, side by side. A row that only one of them has is blank for the other."""
    first = tables[0][1]
    by_name = [(table, {table.name(row): row for row in table.rows}) for _, table in tables]
    names = dict.fromkeys(name for _, rows in by_name for name in rows)
    fields = [field for field in first.forms if all(field in table.forms for _, table in tables)]
    lines = [["", *(visible(model) for _ in fields for model, _ in tables)]]
    for name in names:
        cells = (table.shown(rows[name], field) if name in rows else "" for field in fields for table, rows in by_name)
        lines.append([visible(name), *map(visible, cells)])
    headings = [heading(next(iter(first.rows[0]))), *(heading(field) for field in fields for _ in tables)]
    print()
    print_table(headings, lines, "l" + "r" * (len(headings) - 1))


def _print(table: Table) -> None:
    charted = table.chart[0]
    rows = [[visible(table.name(row)), *(visible(table.shown(row, f)) for f in table.forms)] for row in table.rows]
    for cells, row in zip(rows, table.rows, strict=True):
        cells.append(meter(bar_fraction(table, row, charted), 16))
    sides = "".join("l" if isinstance(table.rows[0][field], str) else "r" for field in table.forms)
    headings = [heading(field) for field in (next(iter(table.rows[0])), *table.forms)]
    headings.append(f"({heading(charted)})" if len(table.forms) > 1 else "")
    print_table(headings, rows, f"l{sides}l")
    print(f"\n{visible(table.finding)}")


def _print_answers(table: Table) -> None:
    for row, cases in zip(table.rows, table.cases, strict=True):
        print()
        listed = [[visible(case.experiment.prompt), visible(case.text.strip()), case.note] for case in cases]
        print_table([f"[{visible(table.name(row))}]", "", ""], listed, "lll")
