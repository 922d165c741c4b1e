"""The experiment, its run, and the way back."""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.generation.generate import stream
from ...engine.generation.run import Run
from ...engine.models.addresses import Address, public_name
from ...engine.models.catalog import loading
from ...engine.models.characters import CharacterModel
from ...engine.models.model import Model
from ...engine.sampling.settings import Sampler
from ...engine.work import ignore
from ..wording import remarks_on
from .compute import Receiver
from .frontend import Frontend
from .inquiry import Inquiry
from .saved import Stored

UNDO_DEPTH = 200
SMALL_MODEL = 1_000_000  # weights; such a model answers within a frame
LONG_WORK = 3e12  # multiplications, or a quarter of a minute on two cores. More is started only when asked for
OPENING_SAMPLER = Sampler(temperature=0.8, top_p=0.95)
OPENING_SEED = 78  # on tiny, the next few seeds each give another answer


def opening_experiment(model: Model, **fields: Any) -> Experiment:
    usual = {"prompt": model.examples[0], "sampler": OPENING_SAMPLER, "seed": OPENING_SEED}
    return Experiment(model, **{**usual, "chat": model.has_chat_template, **fields})


def patience_with(model: Model) -> float:
    return 0.012 if model.parameters < SMALL_MODEL else 0


def _writing(experiment: Experiment) -> Generator[Run, None, Run]:
    for run in stream(experiment):
        if run.stop is None:
            yield run
    return run


class Session:
    def __init__(self, frontend: Frontend, experiment: Experiment, inquiry: Inquiry) -> None:
        self.frontend = frontend
        self.experiment, self.inquiry = experiment, inquiry
        self.run = Run(experiment)  # it may lag behind the experiment for a moment
        self.before: Run | None = None  # the last finished run of the same prompt
        self.on_change: Callable[[], object] = ignore
        self.on_new_model: list[Callable[[], object]] = []  # each lets go of the last one
        self._stopped: tuple[int, int | None] | None = None  # the limit that a stop set, and the one before
        self._past: deque[Stored] = deque(maxlen=UNDO_DEPTH)
        self._future: list[Stored] = []
        self._start(experiment, 10 * patience_with(experiment.model))

    @property
    def model(self) -> Model:
        return self.experiment.model

    @property
    def writing(self) -> bool:
        return self.frontend.compute.busy_with("answer")

    @property
    def stored(self) -> Stored:
        return Stored.of(self.experiment, self.inquiry)

    def change(self, **fields: Any) -> None:
        self.adopt(self.experiment.having(**fields))

    def amend(self, **fields: Any) -> None:
        """A change that belongs to the last one, so that one undo takes both back."""
        count = len(self._past)
        self.change(**fields)
        if len(self._past) > count:
            self._past.pop()

    def inquire(self, **fields: Any) -> None:
        self.adopt(self.experiment, self.inquiry.having(**fields))

    def adopt(self, experiment: Experiment, inquiry: Inquiry | None = None) -> None:
        inquiry = inquiry or self.inquiry
        if experiment != self.experiment:
            if self._stopped and experiment.max_tokens == self._stopped[0]:  # a stop ends one answer only
                experiment = experiment.having(max_tokens=self._stopped[1])
            experiment.check_edits_can_act()
            self._stopped = None
            if experiment.encoded.ids != self.experiment.encoded.ids:
                inquiry = inquiry.having(deepened=())
        elif inquiry == self.inquiry:
            return
        self._past.append(self.stored)
        self._future.clear()
        self._take(experiment, inquiry)

    def _take(self, experiment: Experiment, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        if experiment != self.experiment:
            self._start(experiment, patience_with(experiment.model))
        self.on_change()

    def stop_at(self, tokens: int) -> None:
        """Stopping lowers the limit, so the experiment still says exactly what is on screen."""
        limit = self.experiment.max_tokens
        try:
            self.change(max_tokens=tokens)
        except LabError:  # an edit names a position that was not reached
            self.abandon()
        else:
            self._stopped = tokens, limit

    def abandon(self) -> None:
        """Stop before the first token, as while a long prompt is read."""
        self.frontend.compute.cancel("answer")
        self.run = Run(self.experiment)
        self.frontend.say("Stopped. s goes on, u goes back.")

    def restart(self) -> None:
        self._start(self.experiment, patience_with(self.model))

    def undo(self) -> None:
        self._travel(self._past, self._future, "undo")

    def redo(self) -> None:
        self._travel(self._future, self._past, "redo")

    def _travel(self, source: deque[Stored] | list[Stored], trail: deque[Stored] | list[Stored], verb: str) -> None:
        if not source:
            self.frontend.say(f"Nothing to {verb}.")
            return

        stored = source[-1]

        def take_entry() -> bool:
            """False if the history moved on while the model opened."""
            is_next = bool(source) and source[-1] is stored
            if is_next:
                source.pop()
            return is_next

        def arrive(model: Model) -> None:
            if take_entry():
                experiment = self.rebuild(stored, model)
                trail.append(self.stored)
                self._take(experiment, stored.inquiry)

        def skip(error: Exception) -> None:
            take_entry()
            self.frontend.fail(LabError(f"That step is skipped. {error}") if isinstance(error, LabError) else error)

        try:
            self.with_model(stored.address, arrive, skip)
        except LabError as error:
            skip(error)

    def rebuild(self, stored: Stored, model: Model) -> Experiment:
        self._remark(*remarks_on(model, stored.fingerprint))
        return stored.rebuild(model)

    def _remark(self, *remarks: str) -> None:
        if any(remarks):
            self.frontend.say(" ".join(remarks))

    def with_model(self, address: Address, then: Callable[[Model], object], on_error: Receiver | None = None) -> None:
        """Open a model behind a progress box. If that fails or is cancelled, nothing changes."""
        if address == self.model.address:
            then(self.model)
        else:
            self._load(address, then, on_error)

    def open_model(self, address: Address) -> None:
        """A model of the user's own is read afresh, since its files may have changed."""
        if address.path and not self.model.is_pretrained:
            self._load(address, self.switch_model)
        else:
            self.with_model(address, self.switch_model)

    def _load(self, address: Address, then: Callable[[Model], object], on_error: Receiver | None = None) -> None:
        self.frontend.wait_for(f"Opening {public_name(str(address))}", loading(address), then, on_error)

    def switch_model(self, model: Model) -> None:
        """The sampler stays. So do the prompt and the conversation, between models that take the same kind."""
        old, now = self.experiment, self.model
        self._remark(*remarks_on(model))
        same_folder = model.address.place == now.address.place
        if same_folder and model.writes_characters and model.examples == now.examples:
            self.change(model=model)
            return
        if model is now:
            return
        experiment = opening_experiment(model, sampler=old.sampler, seed=old.seed)
        if old.prompt in model.examples or (
            model.is_pretrained and now.is_pretrained and old.prompt not in now.examples
        ):
            with suppress(LabError):  # too long for this model
                experiment = experiment.having(prompt=old.prompt)
        if model.has_chat_template and (old.messages or old.system is not None):
            with suppress(LabError):
                experiment = experiment.having(
                    **{name: getattr(old, name) for name in ("prompt", "system", "messages")}
                )
        self.adopt(experiment, Inquiry())

    def checkpoint_away(self, by: int) -> int:
        """The step of an earlier or a later checkpoint of the model."""
        model = self.model
        if not isinstance(model, CharacterModel) or not model.checkpoints:
            raise LabError(f"{model.name} has no checkpoints. Models trained here have them, such as tiny.")
        step, steps = model.address.step, model.checkpoints
        place = steps.index(step) if step in steps else len(steps) - 1
        return steps[max(0, min(place + by, len(steps) - 1))]

    def step_checkpoint(self, by: int) -> None:
        """Past the last checkpoint come the latest weights, which differ if the training was stopped."""
        step = self.checkpoint_away(by)
        if by > 0 and self.model.address.step is None:
            raise LabError("These are the latest weights. < opens an earlier checkpoint.")
        is_past_last = by > 0 and self.model.address.step in (step, None)
        self.open_checkpoint(None if is_past_last else step)

    def open_checkpoint(self, step: int | None) -> None:
        self.with_model(self.model.address.at(step), self.switch_model)

    def _start(self, experiment: Experiment, patience: float) -> None:
        shown = self.run.experiment
        same_family = shown.model.examples == experiment.model.examples and shown.model.writes_characters
        if (shown.model is not experiment.model and not same_family) or shown.encoded.ids != experiment.encoded.ids:
            self.run = Run(experiment)
            self.before = None
        elif self.run.stop:
            self.before = self.run
        was, self.experiment = self.experiment, experiment
        if was.model is not experiment.model:
            for forget in self.on_new_model:
                forget()
        if experiment.encoded.remark and (experiment is was or experiment.encoded != was.encoded):
            self._remark(experiment.encoded.remark)
        self.frontend.compute.submit("answer", _writing(experiment), self._show, self._show, self._failed, patience)

    def _show(self, run: Run) -> None:
        # While a new run only retraces the one on screen, keep that: the text should not blink.
        if run.stop or not self.run.steps or run.ids != self.run.ids[: len(run.ids)]:
            self.run = run

    def _failed(self, error: Exception) -> None:
        self.run = Run(self.experiment)
        self.frontend.fail(error)
