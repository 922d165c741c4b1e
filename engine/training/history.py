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
        return History(**{**fields, "exams": [Exam(**exam) for exam in fields["exams"]]})
    except (ValueError, TypeError, KeyError) as error:
        raise LabError(f"{source} is damaged: it holds no training history.") from error


def read_history(folder: Path) -> History:
    return parse_history(json.dumps(read_json(folder / HISTORY)), folder / HISTORY)
