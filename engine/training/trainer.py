"""The training loop: take some windows, find the gradient of the loss, move the weights against it."""

import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import LabError
from ..files import ANYONE
from ..machine import keep_freed_memory, one_thread
from ..models.characters import CharacterModel
from ..models.corpus import Corpus
from ..models.folder import CONFIG, Recipe, read_description
from ..models.trained_weights import transformer_of
from ..work import Work, finish, reporting
from . import storage
from .exams import examining
from .gradients import Backpropagation
from .history import Exam, History
from .optimiser import descend, initial_moments, initial_weights
from .planning import is_checkpoint, learning_rate, round_of
from .windows import Windows

SAVE_SECONDS = 15
GOOD_ENOUGH = 0.97  # the share of right answers at which no further round is run


def first_state(recipe: Recipe, corpus: Corpus) -> Work[storage.State]:
    """Random weights, and how they do. Nothing is written yet."""
    config = recipe.config(corpus)
    windows = Windows(corpus, recipe)
    weights = initial_weights(config, recipe.seed)
    model = CharacterModel("", transformer_of(config, weights), corpus)
    history = History(windows.baseline(), len(corpus.replies), model.examples[0])
    history.exams.append((yield from examining(model, history, windows)))
    return storage.State(weights, initial_moments(weights), history)


class Trainer:
    def __init__(self, folder: Path, recipe: Recipe, corpus: Corpus, state: storage.State) -> None:
        keep_freed_memory()
        self.folder, self.recipe, self.corpus = folder, recipe, corpus
        self.config = recipe.config(corpus)
        self.windows = Windows(corpus, recipe)
        self.state, self.history = state, state.history
        self.owns_folder = False  # if it does, a run that leaves no model takes the folder away too

    @classmethod
    def start(cls, folder: Path, recipe: Recipe, corpus: Corpus, mode: int = ANYONE) -> "Trainer":
        trainer = cls(folder, recipe, corpus, finish(first_state(recipe, corpus)))
        trainer.owns_folder = storage.create(folder, recipe, corpus, trainer.state, mode)
        return trainer

    @classmethod
    def resume(cls, folder: Path) -> "Trainer":
        if not (folder / CONFIG).exists():
            raise LabError(f"{folder} holds no model to resume.")
        recipe, corpus = read_description(folder)
        return cls(folder, recipe, corpus, storage.restore(folder, recipe.config(corpus)))

    def run(self) -> Iterator[int]:
        """Train to the end, yielding the step often, in exams too. To pause, stop iterating and `save`."""
        saved = time.monotonic()
        with storage.sole_writer(self.folder), one_thread():
            while not self.history.finished:
                if not self._exam_is_due():
                    self._step()
                checkpoint = self._exam_is_due()
                if checkpoint:
                    self.history.exams.append((yield from reporting(self.examining(), lambda _: self.state.step)))
                    self.history.finished = self._is_done()
                if checkpoint or time.monotonic() - saved > SAVE_SECONDS:
                    self.save()
                    saved = time.monotonic()
                yield self.state.step
        (self.folder / storage.RESUME).unlink(missing_ok=True)

    def _exam_is_due(self) -> bool:
        return is_checkpoint(self.state.step, self.recipe) and self.history.exams[-1].step < self.state.step

    def save(self) -> None:
        storage.store(self.folder, self.state, is_checkpoint(self.state.step, self.recipe))

    def _step(self) -> None:
        step = self.state.step
        weights = self.state.weights
        recipe = self.recipe
        with np.errstate(all="ignore"):  # an overflow is reported just below
            backpropagation = Backpropagation(self.config, weights)
            loss = backpropagation.loss(self.windows.batch(step))
            descend(weights, backpropagation.gradients, self.state.moments, step, learning_rate(step, recipe))
        self.history.losses.append(round(loss, 4))
        self._stop_if_diverged(loss)

    def _stop_if_diverged(self, loss: float) -> None:
        weights, recipe = self.state.weights, self.recipe
        guessing = math.log(self.config.vocabulary)
        is_sound = loss < 3 * guessing + 2 and all(np.abs(weight).max() < 1e3 for weight in weights.values())
        if not is_sound:
            worth_keeping = self.history.exams[-1].loss < self.history.baseline  # and so is what was last saved
            if not worth_keeping:
                storage.discard(self.folder, self.owns_folder)
            kept = "The folder keeps its last good weights" if worth_keeping else "No model was kept"
            raise LabError(
                f"Training diverged at step {self.state.step} (loss {loss:.3g}; blind guessing gives {guessing:.2f}). "
                f"{kept}. Try a learning rate below {recipe.learning_rate:g}."
            )

    def _is_done(self) -> bool:
        rounds, steps = round_of(self.state.step, self.recipe)
        learnt = (self.history.exams[-1].correct or 0) >= GOOD_ENOUGH * self.history.questions
        return self.state.step == steps.start and (learnt or rounds >= self.recipe.rounds)

    def examining(self) -> Work[Exam]:
        """An exam of the weights as they are now, which the history does not record."""
        model = CharacterModel(self.folder.name, transformer_of(self.config, self.state.weights), self.corpus)
        return examining(model, self.history, self.windows)
