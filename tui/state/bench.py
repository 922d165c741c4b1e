"""The Sampler screen's logits, their passage through the sampler, and the grid of settings by seeds."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...engine.arrays import Floats, Ints, softmax
from ...engine.generation.batch import Answer
from ...engine.generation.experiment import Experiment
from ...engine.generation.generate import generating
from ...engine.generation.run import Step
from ...engine.sampling.bench import halfway_temperature, parse_scores, temperature_curves
from ...engine.sampling.chain import SamplerTrace, SamplingState, many_draws, sample
from ...engine.sampling.ranking import ranked
from ...engine.sampling.settings import Sampler
from ...engine.studies.grid import USUAL_SETTINGS, grid
from ...engine.work import at_once, reporting
from ..text import token_text, visible
from .lab import Lab
from .lookup import Lookup
from .session import patience_with

OPENING_LOGITS = "coffee 2.0, tea 1.0, water 0.1"
SHOWN_TOKENS = 6
AXIS_ENDS = (3, 6, 12, 30, 120)  # of the temperature
CURVE_POINTS = 121
Cell = tuple[int, int]
Answers = dict[Cell, Answer]


@dataclass(frozen=True, eq=False)
class Passage:
    trace: SamplerTrace
    sampler: Sampler
    state: SamplingState
    draws: int
    ids: list[int]  # the tokens on show
    names: list[str]

    @cached_property
    def stages(self) -> dict[str, Floats]:
        return {name: softmax(logits) for name, logits in self.trace.stages.items()}

    @cached_property
    def _drawn(self) -> tuple[Floats, Ints]:
        return many_draws(self.trace.logits, self.sampler, self.state, self.draws)

    @property
    def chances(self) -> Floats:
        return self._drawn[0]

    @property
    def counts(self) -> Ints:
        return self._drawn[1]

    @cached_property
    def gap(self) -> float:
        """The largest distance between a token's share of the draws and its probability."""
        return float(np.abs(self.counts / self.draws - self.chances).max())

    @property
    def leader(self) -> int:
        """Its place among those on show."""
        return self.ids.index(int(self.trace.logits.argmax()))


@dataclass(frozen=True, eq=False)
class Curves:
    temperatures: Floats
    probabilities: Floats  # [tokens on show, temperatures]
    halfway: float | None


def _curves_of(logits: Floats, ids: list[int], least_end: float) -> Curves:
    halfway = halfway_temperature(logits)
    end = max(least_end, next((end for end in AXIS_ENDS[:-1] if (halfway or 0) < 0.85 * end), AXIS_ENDS[1]))
    temperatures = np.linspace(0, end, CURVE_POINTS).clip(min=1e-6)
    return Curves(temperatures, temperature_curves(logits, np.array(ids), temperatures), halfway)


def _answering(experiments: list[list[Experiment]]) -> Generator[Answers, None, Answers]:
    answers: Answers = {}
    for row, line in enumerate(experiments):
        for column, experiment in enumerate(line):
            run = yield from reporting(generating(experiment), lambda _: dict(answers))
            answers[row, column] = Answer(experiment, run.ids)
    return answers


class Bench:
    passage: Passage

    def __init__(self, lab: Lab) -> None:
        self._lab, self.session = lab, lab.session
        self.set_logits(OPENING_LOGITS)
        self.draws, self.settings = 10, USUAL_SETTINGS
        self.shows_working = False
        self.curves: Curves | None = None
        self.experiments: list[list[Experiment]] = []
        self.answers: Answers = {}
        self._curves = Lookup[Curves](self.session.frontend, "curves")
        self._answers = Lookup[Answers](self.session.frontend, "page")
        self._passage_key: object = None
        self._grid_key: object = None
        self._pass_through(None)
        self.session.on_new_model.append(self._forget_model)

    def set_logits(self, text: str) -> None:
        self.scores = parse_scores(text)
        self.typed = text
        self.follows_lab = False

    @property
    def grid_error(self) -> str | None:
        return self._answers.error

    def update_passage(self) -> Passage:
        step = self._lab.update().step if self.follows_lab else None
        self.follows_lab = self.follows_lab and (step is not None or self.session.writing)
        self._pass_through(step)
        return self.passage

    def _pass_through(self, step: Step | None) -> None:
        experiment = self.session.experiment
        key = (step or self.scores, experiment.sampler, experiment.seed, self.draws)
        if key == self._passage_key:
            return
        state = step.sampling_state if step else SamplingState(experiment.seed)
        trace = sample(step.logits if step else self.scores.logits, experiment.sampler, state)
        count = len(trace.logits)  # a few typed scores keep their order; of many, the likeliest are shown
        ids = list(range(count)) if count <= 4 else [int(token) for token in ranked(trace.logits, SHOWN_TOKENS)]
        names = [token_text(step.model.label(token)) if step else visible(self.scores.labels[token]) for token in ids]
        self._passage_key = key
        self.passage = Passage(trace, experiment.sampler, state, self.draws, ids, names)

    def update_curves(self) -> None:
        self._answers.stop()
        logits = self.passage.trace.logits
        now = self.passage.sampler.temperature
        least_end = next(end for end in AXIS_ENDS if now <= end)
        start = partial(at_once, partial(_curves_of, logits, self.passage.ids, least_end))
        self.curves = self._curves.want((logits.tobytes(), least_end), start, 0.02 if len(logits) < 1000 else 0)

    def update_grid(self) -> None:
        key = self.session.experiment, self.settings
        if key != self._grid_key:  # each experiment tokenises the prompt
            self.experiments = grid(*key)
            self._grid_key = key
        answers = self._answers.want(key, partial(_answering, self.experiments), patience_with(self.session.model))
        self.answers = answers or self._answers.progress or {}

    def leave(self) -> None:
        self._answers.stop()
        self._curves.stop()

    def _forget_model(self) -> None:
        self._answers.clear()
        self.experiments = []
        self.answers = {}
        self._grid_key = None
        self._pass_through(None)
