"""Where heads look while a question-and-answer model writes its answers."""

import re
from collections.abc import Callable
from statistics import fmean

import numpy as np

from ..arrays import Floats
from ..generation.batch import Answer
from ..models.characters import CharacterModel
from ..models.focus import share
from ..models.prediction import Context
from ..work import Work, finish, part_of
from .answering import ask_all
from .table import Case, Row, Table, best, number

FIRST = 3  # the space and two letters
WORD = re.compile(r"[^\s.,:;!?]{3,}")
Figures = dict[str, Floats]  # for each field, one value for each head and step: [heads, steps]


def _attention_of(model: CharacterModel, answer: Answer) -> Floats:
    """[heads, steps, positions]"""
    prompt = answer.experiment.encoded.ids
    tokens = prompt + answer.ids[:-1]
    rows = finish(model.attention(Context(tokens), range(len(prompt) - 1, len(tokens))))
    return rows.reshape(len(model.heads), len(answer.ids), -1)


def _by_head(
    model: CharacterModel, figures_of: Callable[[Answer, Floats], Figures]
) -> Work[tuple[list[Row], list[list[Case]]]]:
    """Average each answer's figures over its steps, and then over the answers that have any."""
    (answers,) = yield from part_of(ask_all(model, [{}]), 0, 2)
    means: list[dict[str, Floats]] = []  # for each answer and field: [heads]
    for index, answer in enumerate(answers):
        figures = figures_of(answer, _attention_of(model, answer))
        means.append({field: values.mean(1) for field, values in figures.items() if values.size})
        yield (1 + index / len(answers)) / 2

    fields = list(figures)
    rows: list[Row] = []
    cases: list[list[Case]] = []
    for at, head in enumerate(model.heads):
        own = [{field: float(values[at]) for field, values in mean.items()} for mean in means]
        rows.append({"head": str(head), **{field: _mean_of(own, field) for field in fields}})
        measured = [(answer, shares) for answer, shares in zip(answers, own, strict=True) if shares]
        cases.append([Case(answer.experiment, answer.text, _note(shares, fields)) for answer, shares in measured])
    return rows, cases


def _mean_of(each_answer: list[dict[str, float]], field: str) -> float | None:
    values = [shares[field] for shares in each_answer if field in shares]
    return fmean(values) if values else None


def _note(shares: dict[str, float], fields: list[str]) -> str:
    return " ".join(f"{shares[field]:4.0%}" if field in shares else "   -" for field in fields)


def _table_of_shares(rows: list[Row], cases: list[list[Case]], finding: str, fields: tuple[str, ...]) -> Table:
    forms = dict.fromkeys(fields, "{:.0%}")
    notes = ", ".join(fields).replace("_", " ")
    return Table(rows, cases, finding, forms, fields[:2], 1, notes=notes)


def question_share(model: CharacterModel, with_marks: bool = False) -> Work[Table]:
    """`with_marks` counts the ? and the newline after it as part of the question."""

    def figures(answer: Answer, rows: Floats) -> Figures:
        question, question_with_marks = answer.experiment.encoded.foci
        shares = share(rows, question_with_marks if with_marks else question)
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
        no_steps = np.empty((len(rows), 0), rows.dtype)
        return {field: np.hstack([no_steps, *parts]) for field, parts in found.items()}

    rows, cases = yield from _by_head(model, figures)
    top = best(rows, "to_match")
    match, own = number(top, "to_match"), number(top, "to_answer")
    verdict = "looks like copying" if match > own else "no head mainly copies"
    finding = f"{top['head']} looks most at the asked word, {match:.0%}, against {own:.0%} at the answer: {verdict}."
    if not cases[0]:
        finding = "No answer repeats a word of its question, so there is nothing to copy."
    return _table_of_shares(rows, cases, finding, ("to_match", "to_answer", "word_start"))
