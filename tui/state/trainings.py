"""The Train screen's state: a file that is picked, a training under way, or the open model's own history."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from ...engine.errors import LabError
from ...engine.files import mode_like
from ...engine.models.addresses import Address, models_home, resolve
from ...engine.models.catalog import loading
from ...engine.models.characters import CharacterModel
from ...engine.models.folder import Recipe
from ...engine.training.planning import SIZES, plan, usual_size
from ...engine.training.reading.files import Reading, read_corpus
from ...engine.training.storage import State, create
from ...engine.training.trainer import first_state
from ...engine.work import at_once, ignore
from ..wording import exam_result
from .session import Session
from .training_run import TrainingRun


@dataclass(frozen=True)
class Picked:
    file: Path
    reading: Reading
    size: str
    recipe: Recipe


def free_name(file: Path) -> str:
    stem = re.sub(r"[^\w-]+", "-", file.stem)[:40].strip("-") or "model"
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    return next(name for name in names if not _is_taken(name))


def _is_taken(name: str) -> bool:
    try:
        resolve(name)
    except LabError:
        return os.path.lexists(models_home() / name)
    return True


class Trainings:
    def __init__(self, session: Session) -> None:
        self.session, self._frontend = session, session.frontend
        self.picked: Picked | None = None
        self.live: TrainingRun | None = None  # running or paused
        self.why_no_history = ""
        self._opens_when_ended = False
        self._replay: TrainingRun | None = None  # the open model's
        session.on_new_model.append(self._forget_model)

    @property
    def shown(self) -> TrainingRun | None:
        return self.live or self._replay

    @property
    def marked_step(self) -> int | None:
        """That of the checkpoint which is open."""
        if self.live or not self._replay:
            return None
        step = self.session.model.address.step
        return len(self._replay.history.losses) if step is None else step

    def update(self) -> None:
        model = self.session.model
        if isinstance(model, CharacterModel) and not (self.shown or self.why_no_history):
            try:
                self._replay = TrainingRun(model.address.path or Path())
            except LabError as error:
                self.why_no_history = str(error).replace(model.address.place, model.name)

    def _forget_model(self) -> None:
        self._replay = None
        self.why_no_history = ""

    def pick(self, file: Path) -> None:
        def show(reading: Reading) -> None:
            self._plan(file, reading, usual_size(reading.corpus))

        self._frontend.wait_for(f"Reading {file.name}", at_once(partial(read_corpus, file)), show)

    def _plan(self, file: Path, reading: Reading, size: str) -> None:
        self.picked = Picked(file, reading, size, plan(reading.corpus, size))

    def next_size(self) -> None:
        picked = self._needs_file()
        sizes = list(SIZES)
        self._plan(picked.file, picked.reading, sizes[(sizes.index(picked.size) + 1) % len(sizes)])

    def _needs_file(self) -> Picked:
        if not self.picked:
            raise LabError("Pick a file first, with f.")
        return self.picked

    def start(self) -> None:
        picked = self._needs_file()
        corpus = picked.reading.corpus
        mode = mode_like(picked.file)

        def begin(state: State) -> None:
            folder = models_home() / free_name(picked.file)
            create(folder, picked.recipe, corpus, state, mode)
            self._run(TrainingRun(folder))

        self._frontend.wait_for("Preparing", first_state(picked.recipe, corpus), begin)

    def pause_or_resume(self) -> None:
        if self.shown and self.shown.running:
            self.shown.pause()
        elif self.shown and not self.shown.history.finished and not self.picked:
            self._run(self.shown)
        else:
            raise LabError("No training is under way. f picks a file to learn from.")

    def stop_and_open(self) -> None:
        if not self.live:
            raise LabError("No training is under way. f picks a file to learn from.")
        if self.live.running:
            self._opens_when_ended = True
            self.live.pause()
        else:
            self._open(self.live)

    def open_step(self, step: int) -> None:
        if self.live:
            raise LabError("Stop the training with s first, to step through its checkpoints.")
        self.session.open_checkpoint(step)

    def _run(self, training: TrainingRun) -> None:
        self.picked = None
        self.live = training
        self._opens_when_ended = False
        training.start(self._frontend, self._ended)

    def _ended(self) -> None:
        training = self.live
        if training and training.error:
            self._frontend.say(training.error, is_error=True)
            with suppress(OSError):  # only if the run has left it empty
                training.folder.rmdir()
            self.live = training if training.folder.exists() else None
        elif training and (training.history.finished or self._opens_when_ended):
            self._open(training)

    def _open(self, training: TrainingRun) -> None:
        def show(model: CharacterModel) -> None:
            self.live, exam = None, training.latest
            self.session.switch_model(model)
            result = exam_result(exam, training.history)
            self._frontend.say(f"{model.name} is open in the Lab. At step {exam.step:,}: {result}.")

        opening = loading(Address(str(training.folder.resolve())))
        self._frontend.compute.submit("trained", opening, show, ignore, self._frontend.fail)
