"""The record of a training run, which its folder keeps beside the weights."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..errors import LabError
from ..files import read_json
from ..models.folder import Recipe
from .planning import round_of

HISTORY = "history.json"


@dataclass(frozen=True)
class Exam:
    """How the model did at one step."""

    step: int
    loss: float  # the mean over the last few steps
    correct: int | None  # for pairs
    held_out: float | None  # for plain text
    sample: str


@dataclass
class History:
    baseline: float  # the loss of guessing from the character before
    questions: int
    prompt: str  # of the samples
    losses: list[float] = field(default_factory=list)
    exams: list[Exam] = field(default_factory=list)
    finished: bool = False

    def last_step(self, recipe: Recipe) -> int:
        """Where the round that is under way ends."""
        return len(self.losses) if self.finished else round_of(len(self.losses), recipe)[1].stop

    def to_json(self) -> str:
        fields = {**vars(self), "exams": [asdict(exam) for exam in self.exams]}
        return json.dumps(fields, ensure_ascii=False)


def parse_history(text: str, source: Path) -> History:
    try:
        fields = json.loads(text)
        history = History(**{**fields, "exams": [Exam(**exam) for exam in fields["exams"]]})
    except (ValueError, TypeError, KeyError) as error:
        raise LabError(f"{source} is damaged: it holds no training history.") from error
    if fault := _fault_in(history):
        raise LabError(f"{source} is damaged: {fault}.")
    return history


def _is_figure(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < 1e9


def _is_count(value: object, most: float = 1e9) -> bool:
    return isinstance(value, int) and 0 <= value <= most


def _fault_in(history: History) -> str | None:
    if not (_is_figure(history.baseline) and _is_count(history.questions) and isinstance(history.prompt, str)):
        return "its baseline, questions or prompt cannot be read"
    losses = history.losses
    if not (isinstance(losses, list) and all(map(_is_figure, losses))) or (history.finished and not losses):
        return "its losses should be a number for each step"
    if not history.exams:
        return "it has no exams"
    for exam in history.exams:
        scored = _is_count(exam.correct, history.questions) if history.questions else _is_figure(exam.held_out)
        unscored = exam.held_out if history.questions else exam.correct
        if not _is_count(exam.step, len(losses)):
            return "its exams go on past its losses"
        if not (scored and unscored is None and _is_figure(exam.loss) and isinstance(exam.sample, str)):
            return f"the exam at step {exam.step} cannot be read"
    return None


def read_history(folder: Path) -> History:
    return parse_history(json.dumps(read_json(folder / HISTORY)), folder / HISTORY)
