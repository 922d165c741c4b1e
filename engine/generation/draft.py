"""An answer while it is being written."""

from dataclasses import dataclass, field
from functools import cached_property

from ..arrays import Tokens
from ..models.prediction import Context
from ..sampling.chain import SamplingState
from .experiment import Experiment


@dataclass(eq=False)
class Draft:
    experiment: Experiment
    prompt: Tokens
    ids: list[int] = field(default_factory=list)
    stop: str | None = None

    @cached_property
    def forced(self) -> dict[int, int]:
        return dict(self.experiment.forced)

    @property
    def context(self) -> Context:
        return Context(self.prompt + tuple(self.ids), self.experiment.edits)

    def sampling_state(self, length: int) -> SamplingState:
        """As it was when the answer had so many tokens."""
        experiment = self.experiment
        answer = tuple(self.ids[:length])
        return SamplingState(experiment.seed, self.prompt, answer, experiment.model.breaks_repeat)

    def append(self, token: int) -> None:
        self.ids.append(token)
        self.stop = self.experiment.stop_after(self.ids)

    def check_edits_acted(self) -> None:
        """An answer may end before the position that an edit names."""
        self.experiment.edits.check_reach(len(self.context.tokens) - 1, wholly=False)
