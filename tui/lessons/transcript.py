"""What a lesson has shown so far, with its figures filled in, to be saved as a page."""

from dataclasses import dataclass, field

from ..drawing.segments import Frame
from ..keys import keys_on
from .format import Lesson, LessonStep


@dataclass
class ShownStep:
    step: LessonStep  # as it is written
    say: str = ""
    ask: str = ""
    then: str = ""  # this and the last picture come once the learner has acted
    before: Frame = ()
    after: Frame = ()

    @property
    def change(self) -> str:
        """What the step's keys do, for a reader who has no app to press them in."""
        keys = keys_on(self.step.setup["screen"])
        actions = dict.fromkeys(self.step.actions)
        sentences = [next(key.does for key in keys if key.action == action) for action in actions]
        return " ".join([*sentences, f"Type: {self.step.type}"] if self.step.type else sentences)


@dataclass
class Transcript:
    lesson: Lesson
    steps: dict[int, ShownStep] = field(default_factory=dict)  # by their index
