"""What a study returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..generation.batch import Answer
from ..generation.experiment import Experiment
from ..generation.loops import long_loop, short_loop
from ..models.characters import CharacterModel

Value = str | int | float | None
Row = dict[str, Value]


@dataclass(frozen=True)
class Case:
    """One of the answers behind a row. Its experiment can be opened in the Lab."""

    experiment: Experiment
    text: str
    note: str


@dataclass(frozen=True)
class Table:
    rows: Sequence[Row]  # the first field names the row
    cases: Sequence[Sequence[Case]]  # for each row
    finding: str
    forms: dict[str, str]  # the fields to show, with their format
    chart: tuple[str, ...]  # the fields to draw as bars
    scale: float  # the value of a full bar
    unnamed: str = ""  # what to call a row whose name is None
    logarithmic: bool = False
    notes: str = ""  # what the cases' notes are, if they are figures

    def name(self, row: Row) -> str:
        value = next(iter(row.values()))
        return self.unnamed if value is None else str(value)

    def shown(self, row: Row, field: str) -> str:
        return "-" if row[field] is None else self.forms[field].format(row[field])


def verdicts(answer: Answer) -> dict[str, bool]:
    model = answer.experiment.model
    assert isinstance(model, CharacterModel)
    return {
        "correct": answer.text in model.corpus.replies.get(model.corpus.question_meant(answer.experiment.prompt), ()),
        "looped": short_loop(answer.ids) is not None,
        "unfinished": not model.ends(answer.ids[-1]),
        "long_loops": long_loop(answer.ids) is not None,
    }


def judged(answers: Sequence[Answer]) -> tuple[dict[str, int], list[Case]]:
    """How many answers earn each verdict, and the answers with theirs."""
    marks = [verdicts(answer) for answer in answers]
    notes = [", ".join(name.replace("_loops", " loop") for name in mark if mark[name]) for mark in marks]
    cases = [Case(a.experiment, a.text, note or "wrong") for a, note in zip(answers, notes, strict=True)]
    return {name: sum(mark[name] for mark in marks) for name in marks[0]}, cases


def number(row: Row, field: str) -> float:
    value = row[field]
    return value if isinstance(value, int | float) else 0


def best(rows: Sequence[Row], field: str) -> Row:
    return max(rows, key=lambda row: number(row, field))
