"""The training loop: take some windows, find the gradient of the loss, move the weights against it."""

import math
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

from ..arrays import Ints
from ..errors import LabError
from ..generation.batch import answer_together
from ..generation.experiment import Experiment
from ..generation.generate import generate
from ..machine import keep_freed_memory, one_thread
from ..models.characters import CharacterModel
from ..models.corpus import Corpus
from ..models.folder import CONFIG, Recipe, read_description
from ..sampling.settings import GREEDY, Sampler
from ..transformer.cache import Cache
from ..transformer.forward import forward, unembed
from ..transformer.weights import assemble
from ..work import finish
from . import storage
from .gradients import Backpropagation, cross_entropy
from .history import Exam, History
from .optimiser import descend, initial_moments, initial_weights
from .planning import is_checkpoint, learning_rate, round_of
from .windows import Windows

SAVE_SECONDS = 15
GOOD_ENOUGH = 0.97  # the share of right answers at which no further round is run
PROSE = Sampler(temperature=0.7)  # greedy prose would only loop


class Trainer:
    def __init__(self, folder: Path, recipe: Recipe, corpus: Corpus, state: storage.State | None = None) -> None:
        """With no state it starts afresh, and makes the folder."""
        keep_freed_memory()
        self.folder, self.recipe, self.corpus = folder, recipe, corpus
        self.config, self.windows = recipe.config(corpus), Windows(corpus, recipe)
        self.state = state or self._first_state()
        self.history = self.state.history
        if state is None:
            self.history.exams.append(self.examine())
            storage.create(folder, recipe, corpus, self.state)

    @classmethod
    def resume(cls, folder: Path) -> "Trainer":
        if not (folder / CONFIG).exists():
            raise LabError(f"{folder} holds no model to resume.")
        recipe, corpus = read_description(folder)
        return cls(folder, recipe, corpus, storage.restore(folder, recipe.config(corpus)))

    def _first_state(self) -> storage.State:
        weights = initial_weights(self.config, self.recipe.seed)
        prompt = CharacterModel("", assemble(self.config, weights), self.corpus).examples[0]
        history = History(self.windows.baseline(), len(self.corpus.replies), prompt)
        return storage.State(weights, initial_moments(weights), history)

    def run(self) -> Iterator[int]:
        """Train to the end, yielding after every step. To pause, stop iterating and `save`."""
        saved = time.monotonic()
        with storage.sole_writer(self.folder), one_thread():
            while not self.history.finished:
                self._step()
                checkpoint = is_checkpoint(self.state.step, self.recipe)
                if checkpoint:
                    self.history.exams.append(self.examine())
                    self.history.finished = self._is_done()
                if checkpoint or time.monotonic() - saved > SAVE_SECONDS:
                    self.save()
                    saved = time.monotonic()
                yield self.state.step
        (self.folder / storage.RESUME).unlink(missing_ok=True)

    def save(self) -> None:
        storage.store(self.folder, self.state, is_checkpoint(self.state.step, self.recipe))

    def _step(self) -> None:
        step, weights, recipe = self.state.step, self.state.weights, self.recipe
        with np.errstate(all="ignore"):  # an overflow is reported just below
            backpropagation = Backpropagation(self.config, weights)
            loss = backpropagation.loss(self.windows.batch(step))
            descend(weights, backpropagation.gradients, self.state.moments, step, learning_rate(step, recipe))
        self.history.losses.append(round(loss, 4))
        guessing = math.log(self.config.vocabulary)
        if not (loss < 3 * guessing + 2 and all(np.abs(w).max() < 1e3 for w in weights.values())):
            worth_keeping = self.history.exams[-1].loss < self.history.baseline  # and so is what was last saved
            if not worth_keeping:
                storage.discard(self.folder)
            kept = "The folder keeps its last good weights" if worth_keeping else "No model was kept"
            raise LabError(
                f"Training diverged at step {step + 1} (loss {loss:.3g}; blind guessing gives {guessing:.2f}). "
                f"{kept}. Try a learning rate below {recipe.learning_rate:g}."
            )

    def _is_done(self) -> bool:
        rounds, steps = round_of(self.state.step, self.recipe)
        learnt = (self.history.exams[-1].correct or 0) >= GOOD_ENOUGH * self.history.questions
        return self.state.step == steps.start and (learnt or rounds >= self.recipe.rounds)

    def examine(self) -> Exam:
        """Ask every question, or score the held-out text. It changes nothing."""
        model = CharacterModel(self.folder.name, assemble(self.config, self.state.weights), self.corpus)
        step, losses = self.state.step, self.history.losses[-20:]
        loss = fmean(losses[-max(1, step // 8) :]) if losses else _loss_on(model, self.windows.batch(0))
        if not self.corpus.pairs:
            sample = generate(Experiment(model, self.history.prompt, PROSE)).text
            return Exam(step, loss, None, _loss_on(model, self.windows.held_out_batch()), sample)
        replies = self.corpus.replies
        answers = finish(answer_together(model, [Experiment(model, q, GREEDY) for q in replies]))
        correct = sum(answer.text in right for answer, right in zip(answers, replies.values(), strict=True))
        return Exam(step, loss, correct, None, answers[0].text)


def _loss_on(model: CharacterModel, windows: Ints) -> float:
    stream = forward(model.net, windows[:, :-1], Cache(model.net.config, len(windows)))
    return cross_entropy(unembed(model.net, stream), windows[:, 1:])[0]
