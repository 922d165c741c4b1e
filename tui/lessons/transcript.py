"""What a lesson has shown so far, with its figures filled in, to be saved as a page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from rich.segment import Segment

from .format import Lesson, LessonStep


@dataclass(frozen=True)
class ShownStep:
    step: LessonStep  # as it is written
    say: str
    ask: str
    then: str  # "" until the learner has acted
    screen: Sequence[Iterable[Segment]]


@dataclass
class Transcript:
    lesson: Lesson
    steps: dict[int, ShownStep] = field(default_factory=dict)  # by their index
