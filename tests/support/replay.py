"""Checking that what is on screen equals a fresh run of the command that the screen gives for it."""

import shlex

import numpy as np
from pytest import approx

from llmlab.engine import LabError
from tests.support.commands import as_json


def _column(rows, name):
    return [row[name] for row in rows]


def _same_effects(user, report, data):
    return _column(report.rows, "effect") == [value for layer in data["effect"] for value in layer]


def _same_heads(user, report, data):
    own, theirs = ("ablation", "change") if "ablation" in report.rows[0] else ("direct", "direct")
    return _column(report.rows, own) == approx(_column(data["heads"].values(), theirs), nan_ok=True)


def _same_inside(user, report, data):
    path = user.workbench.inside.path
    return data["logit"] == path.logit and np.array_equal(data["embedding"], path.embedding)


def _same_stages(user, report, data):
    passage = user.workbench.bench.passage
    return passage.trace.p_final.tolist() == approx(data["probs"]) and passage.counts.tolist() == data["counts"]


def _same_steps(user, report, data):
    step = user.workbench.lab.choices.cursor
    if "mean_share" in report.rows[0] and step >= 0:
        *of_turns, template, answer = _column(report.rows, "mean_share")
        is_whole = sum(of_turns) + template + answer == approx(1, abs=1e-4)
        return is_whole and of_turns == approx(list(data["steps"][step]["turn_shares"].values()))
    return _column(data["steps"], "p_final") == [each.p_final for each in user.session.run.steps]


SAME = {
    "generate": _same_steps,
    "trace": _same_effects,
    "branches": lambda user, report, data: _column(report.rows, "p") == _column(data["nodes"], "p"),
    "diff": lambda user, report, data: _column(report.rows, "kl") == _column(data["tokens"][1:], "kl"),
    "lens": lambda user, report, data: _column(report.rows, "measure") == _column(data["layers"], "measure"),
    "heads": _same_heads,
    "inside": _same_inside,
    "compare": lambda user, report, data: _column(report.rows, "text") == _column(data["rows"], "text"),
    "study": lambda user, report, data: data["finding"] in report.finding or user.workbench.screen == "Lab",
    "probs": _same_stages,
}


def check_against_command(user):
    """The command's name, or None if the screen has no finished result."""
    try:
        report = user.app.tab.report()
    except LabError:
        return None
    name, *words = shlex.split(report.command.text())[1:]
    if name not in SAME or not report.rows or not user.session.run.stop:
        return None
    assert SAME[name](user, report, as_json(name, *words)), f"{report.command.text()}\n{user.screen}"
    return name
