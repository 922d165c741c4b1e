"""Where heads look while a question-and-answer model writes its answers."""

import re
from collections.abc import Callable
from statistics import fmean

import numpy as np

from ..analysis.attention import share
from ..arrays import Floats
from ..generation.batch import Answer
from ..models.characters import CharacterModel
from ..models.prediction import Context
from ..work import Work, finish, part_of
from .answering import ask_all
from .table import Case, Row, Table, best, number

FIRST = 3  # the space and two letters
WORD = re.compile(r"[^\s.,:;!?]{3,}")
Figures = dict[str, Floats]  # for each field, one value for each head and step: [heads, steps]


def _by_head(
    model: CharacterModel, figures_of: Callable[[Answer, Floats], Figures]
) -> Work[tuple[list[Row], list[list[Case]]]]:
    """Average each answer's figures over its steps, and then over the answers that have any."""
    (answers,) = yield from part_of(ask_all(model, [{}]), 0, 2)
    means: list[dict[str, Floats | None]] = []
    for index, answer in enumerate(answers):
        prompt = answer.experiment.encoded.ids
        tokens = prompt + answer.ids[:-1]
        rows = finish(model.attention(Context(tokens), range(len(prompt) - 1, len(tokens))))
        rows = rows.reshape(len(model.heads), len(answer.ids), -1)
        means.append({field: v.mean(1) if v.size else None for field, v in figures_of(answer, rows).items()})
        yield (1 + index / len(answers)) / 2
    table: list[Row] = []
    cases: list[list[Case]] = []
    for at, head in enumerate(model.heads):
        own = [{field: float(v[at]) for field, v in mean.items() if v is not None} for mean in means]
        columns = {field: [each[field] for each in own if field in each] for field in means[0]}
        table.append({"head": str(head), **{field: fmean(v) if v else None for field, v in columns.items()}})
        notes = [" ".join(f"{each[f]:4.0%}" if f in each else "   -" for f in columns) for each in own]
        cases.append(
            [Case(a.experiment, a.text, note) for a, note, each in zip(answers, notes, own, strict=True) if each]
        )
    return table, cases


def _table_of_shares(rows: list[Row], cases: list[list[Case]], finding: str, fields: tuple[str, ...]) -> Table:
    forms, notes = dict.fromkeys(fields, "{:.0%}"), ", ".join(fields).replace("_", " ")
    return Table(rows, cases, finding, forms, fields[:2], 1, notes=notes)


def question_share(model: CharacterModel, with_marks: bool = False) -> Work[Table]:
    """`with_marks` counts the ? and the newline after it as part of the question."""

    def figures(answer: Answer, rows: Floats) -> Figures:
        shares = share(rows, answer.experiment.encoded.foci[with_marks])
        spaces = [step for step, character in enumerate(answer.text) if character == " " and step >= FIRST]
        return {"first": shares[:, :FIRST], "rest": shares[:, FIRST:], "spaces": shares[:, spaces]}

    rows, cases = yield from _by_head(model, figures)
    top = best(rows, "first")
    what = "the question and its ?↵" if with_marks else "the question"
    finding = (
        f"{top['head']} reads {what} most: {number(top, 'first'):.0%} over the first three characters, "
        f"{number(top, 'rest'):.0%} afterwards."
    )
    return _table_of_shares(rows, cases, finding, ("first", "rest", "spaces"))


def copying(model: CharacterModel) -> Work[Table]:
    def figures(answer: Answer, rows: Floats) -> Figures:
        prompt = answer.experiment.encoded
        asked = {word[0]: word.span() for word in WORD.finditer(answer.experiment.prompt)}
        to_match, to_answer, word_start = [], [], []
        for word in (word for word in WORD.finditer(answer.text) if word[0] in asked):
            steps = rows[:, word.start() : word.end()]
            start, stop = (prompt.foci[0].start + at for at in asked[word[0]])
            to_match.append(steps[..., start:stop].sum(-1))
            to_answer.append(steps[..., len(prompt.ids) :].sum(-1))
            word_start.append(steps[:, 1:].argmax(-1) == len(prompt.ids) + word.start())
        found = {"to_match": to_match, "to_answer": to_answer, "word_start": word_start}
        return {field: np.hstack([rows[:, :0, 0], *parts]) for field, parts in found.items()}

    rows, cases = yield from _by_head(model, figures)
    top = best(rows, "to_match")
    match, own = number(top, "to_match"), number(top, "to_answer")
    verdict = "looks like copying" if match > own else "no head mainly copies"
    finding = f"{top['head']} looks most at the asked word, {match:.0%}, against {own:.0%} at the answer: {verdict}."
    if not cases[0]:
        finding = "No answer repeats a word of its question, so there is nothing to copy."
    return _table_of_shares(rows, cases, finding, ("to_match", "to_answer", "word_start"))
