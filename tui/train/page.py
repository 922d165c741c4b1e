"""The Train screen's keys and layout. With no training under way it replays the open model's."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from ...engine.errors import LabError
from ...engine.files import ASSETS, mode_like
from ...engine.models.addresses import Address, models_home, public_name, resolve
from ...engine.models.catalog import loading
from ...engine.models.characters import CharacterModel
from ...engine.training.planning import SIZES, plan, usual_size
from ...engine.training.reading.files import Reading, read_corpus
from ...engine.training.storage import State, create
from ...engine.training.trainer import first_state
from ...engine.work import at_once
from ..dialogs.chooser import Chooser, Option
from ..dialogs.editor import PathEditor, as_path
from ..drawing.frames import Painter, Pane
from ..drawing.rows import Row, beside, clamp, wrap
from ..page import Footer, Page, is_roomy
from ..state.desk import Desk
from ..state.session import Session
from ..wording import exam_result
from .panes import checkpoints_pane, forms_rows, live_pane, loss_pane, preview_pane
from .process import Training

TEXT_FILES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".txt")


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


class TrainPage(Page):
    name = "Train"

    def __init__(self, desk: Desk, session: Session, strips: Callable[[], Painter]) -> None:
        super().__init__(desk, session)
        self._strips = strips
        self.picked: tuple[Path, Reading] | None = None
        self._size, self._first = "", 0
        self.live: Training | None = None  # running or paused
        self._replay: tuple[object, Training | None] = (None, None)
        self._open_when_ended, self._why_no_history = False, ""

    def training(self) -> Training | None:
        """The one on show."""
        model = self.session.model
        if self.live or not isinstance(model, CharacterModel):
            return self.live
        if self._replay[0] is not model:
            try:
                self._replay = model, Training(model.address.path or Path())
            except LabError as error:
                self._replay = model, None
                self._why_no_history = str(error).replace(model.address.place, model.name)
        return self._replay[1]

    def _status_pane(self, training: Training | None, width: int, height: int) -> Pane:
        name, own = public_name(self.session.model.address.place), "f picks a file of your own to learn."
        if training is None and isinstance(self.session.model, CharacterModel):
            return Pane("Train", wrap(f"Its history cannot be shown. {self._why_no_history}", width, "bad"))
        if training is None:
            text = f"{name} was not trained here, so it has no history to show. m chooses tiny, which has; {own}"
        elif training.error:
            return Pane("Train", wrap(training.error.replace(str(training.folder), training.folder.name), width, "bad"))
        elif self.live:
            text = f"It is saved as it learns, and opens as {training.folder.name}."
        elif not training.history.finished:
            text = f"{name} stopped at step {len(training.history.losses):,}. Space goes on; {own}"
        else:
            text = f"How {name} learnt. ↑ ↓ step through it; {own}"
        return Pane("Train", wrap(text, width, "soft") + ([] if training else forms_rows()))

    def draw(self, width: int, height: int) -> list[Row]:
        if self.picked:
            reading = self.picked[1]
            paint = partial(preview_pane, reading, plan(reading.corpus, self._size), self._size, self._first)
            return self.frame(self.focus, paint, width, height)
        training, roomy = self.training(), is_roomy(width, height)
        status = partial(self._status_pane, training)
        if training is None:
            return self.frame("status", status, width, height)
        top = min(len(status(width - 4, 0).rows) + 2, 5) * (height >= 20)
        bottom = 11 if roomy and not self.live else 7
        middle, left = height - top - bottom, width * 9 // 20
        step = None if self.live else self.session.model.address.step
        step = len(training.history.losses) if step is None and not self.live else step
        loss = partial(self.frame, "loss", partial(loss_pane, training, step))
        listed = partial(self.frame, "list", partial(checkpoints_pane, training.history, step, self._open_step))
        if roomy:
            centre = loss(width, middle - (below := min(15, middle // 2))) + listed(width, below)
        else:
            centre = beside(loss(left, middle), listed(width - left, middle))
        lowest = self.frame("live", partial(live_pane, training) if self.live else self._strips(), width, bottom)
        return (self.frame("status", status, width, top) if top else []) + centre + lowest

    def stops(self) -> Sequence[str]:
        return ("",)

    def footer(self) -> Footer:
        if self.picked:
            return {"enter": "start", "size": "size", "down": "scroll", "file": "another file", "back": "cancel"}
        if self.live:
            space = "pause" if self.live.running else "resume"
            return {"space": space, "stop": "stop and open it", "screen": "screens"}
        return {"file": "train on a file", "down": "checkpoint", "models": "model", "screen": "screens"}

    def table(self) -> list[dict[str, object]]:
        training = self.training()
        return [dict(vars(exam)) for exam in training.history.exams] if training else []

    def forget_model(self) -> None:
        self._replay = None, None

    def shut(self) -> None:
        if self.live:
            self.live.pause(wait=10)

    def pick(self, file: Path) -> None:
        def show(reading: Reading) -> None:
            self.picked, self._size, self._first = (file, reading), usual_size(reading.corpus), 0

        self.desk.wait_for(f"Reading {file.name}", at_once(partial(read_corpus, file)), show)

    def do_file(self) -> None:
        if self.live and self.live.running:
            raise LabError("A model is learning. Pause it with space first, or stop it with s.")
        near = sorted(path for path in Path().glob("[!.]*") if path.suffix.lower() in TEXT_FILES)[:200]
        options = [Option(path.name, partial(self.pick, path), "in this folder") for path in near]
        bundled = {
            "english.txt": "the 40 questions of tiny",
            "russian.txt": "those of tiny-ru",
            "story.txt": "plain text",
        }
        options += [
            Option(name, partial(self.pick, ASSETS / "corpora" / name), f"bundled: {note}")
            for name, note in bundled.items()
        ]
        browse = Option(
            "another file…", lambda: self.desk.open(PathEditor("Learn from", "", self.pick)), "type its path"
        )

        def typed(text: str) -> Option:
            return Option(text, lambda: self.pick(as_path(text)), "read this file")

        self.desk.open(
            Chooser("Learn from", [*options, browse], typed, "a table, a deck, JSON Lines, q:/a: or plain text")
        )

    def do_size(self) -> None:
        if not self.picked:
            raise LabError("Pick a file first, with f.")
        self._size = list(SIZES)[(list(SIZES).index(self._size) + 1) % len(SIZES)]

    def do_enter(self) -> None:
        if self.picked:
            file, corpus = self.picked[0], self.picked[1].corpus
            recipe, mode = plan(corpus, self._size), mode_like(file)

            def start(state: State) -> None:
                folder = models_home() / free_name(file)
                create(folder, recipe, corpus, state, mode)
                self._run(Training(folder))

            self.desk.wait_for("Preparing", first_state(recipe, corpus), start)

    def _run(self, training: Training) -> None:
        self.picked, self.live, self._open_when_ended = None, training, False
        training.start(self.desk, self._ended)

    def _ended(self) -> None:
        training = self.live
        if training and training.error:
            self.desk.say(training.error, is_error=True)
            with suppress(OSError):  # only if the run has left it empty
                training.folder.rmdir()
            self.live = training if training.folder.exists() else None
        elif training and (training.history.finished or self._open_when_ended):
            self._open(training)

    def _open(self, training: Training) -> None:
        def show(model: CharacterModel) -> None:
            self.live, exam = None, training.latest
            self.session.switch_model(model)
            self.desk.say(
                f"{model.name} is open in the Lab. At step {exam.step:,}: {exam_result(exam, training.history)}."
            )

        self.desk.work("trained", loading(Address(str(training.folder.resolve()))), show)

    def do_space(self) -> None:
        training = self.training()
        if training and training.running:
            training.pause()
        elif training and not training.history.finished and not self.picked:
            self._run(training)

    def do_stop(self) -> None:
        if self.live and self.live.running:
            self._open_when_ended = True
            self.live.pause()
        elif self.live:
            self._open(self.live)

    def do_back(self) -> None:
        if self.live and not self.picked:
            self.live.pause()
        self.picked = None

    def _open_step(self, step: int) -> None:
        if self.live:
            raise LabError("Stop the training with s first, to step through its checkpoints.")
        self.session.open_checkpoint(step)

    def do_down(self, direction: str) -> None:
        if self.picked:
            corpus = self.picked[1].corpus
            self._first = clamp(
                self._first + int(direction), 0, len(corpus.pairs) or corpus.text.count("\n", 0, 100_000)
            )
        else:
            self._open_step(self.session.checkpoint_away(int(direction)))

    def do_across(self, direction: str) -> None:
        self.do_down(direction)

    def do_leap(self, distance: str) -> None:
        self.do_down(distance)

    def do_edge(self, direction: str) -> None:
        self.do_down(f"{direction}000000")
