"""Playing a lesson: set the screens up, wait for the learner's key, then explain with the live figures."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ...engine.edits.kinds import Steer
from ...engine.generation.experiment import Experiment
from ...engine.models.addresses import resolve
from ...engine.models.catalog import SUGGESTED, needs_download
from ...engine.models.model import Model
from ...engine.sampling.settings import Sampler, parse_sampler
from ...engine.transformer.sites import parse_sites
from ..drawing.segments import Frame
from ..flags import LAYER, STRENGTH
from ..state.bench import OPENING_LOGITS
from ..state.frontend import Option
from ..state.inquiry import Inquiry
from ..state.inside import parse_stage
from ..state.session import opening_experiment
from ..state.workbench import Workbench
from .figures import FIGURES, measure
from .format import COMPARISONS, QUOTE, Lesson, LessonStep
from .transcript import ShownStep, Transcript


def begin(workbench: Workbench, lesson: Lesson, index: int = 0) -> None:
    if index >= len(lesson.steps):
        end(workbench)
        workbench.frontend.say(f"That was the end of '{lesson.title}'. E saves it as a page, and L starts another.")
        return
    name = lesson.steps[index].setup["model"]
    address = resolve(name, in_working_folder=False)
    go = partial(workbench.session.with_model, address, partial(_set_up, workbench, lesson, index))
    if needs_download(address):
        fetch = Option(f"download {name}", go, SUGGESTED.get(name, "from huggingface.co"))
        workbench.frontend.choose("This lesson needs a model", [Option("not now", partial(end, workbench)), fetch])
    else:
        go()


def end(workbench: Workbench) -> None:
    workbench.tutor = None
    workbench.lab.lesson_needs_map = workbench.studies.withholds_finding = False


def _experiment_of(setup: dict[str, str], model: Model) -> Experiment:
    fields: dict[str, Any] = {name: setup[name] for name in ("prompt", "off") if name in setup}
    fields["sampler"] = parse_sampler(setup.get("sampler", "temperature 1"), Sampler())
    fields |= {"seed": int(setup.get("seed", 1)), "bos": setup.get("bos") == "yes" or None}
    fields["max_tokens"] = int(setup["max-tokens"]) if "max-tokens" in setup else None
    if setup.get("steer"):
        layer = int(LAYER.parse(setup["layer"])) if "layer" in setup else None
        fields["steer"] = Steer(setup["steer"], setup["against"], layer, STRENGTH.parse(setup.get("strength", "1")))
    return opening_experiment(model, **fields)


def _set_up(workbench: Workbench, lesson: Lesson, index: int, model: Model) -> None:
    setup, lab = lesson.steps[index].setup, workbench.lab
    experiment = _experiment_of(setup, model)
    inquiry = Inquiry()
    if setup.get("corrupt"):
        inquiry = Inquiry(clean=experiment.prompt, corrupt=setup["corrupt"], after=model.answer_opening)
    workbench.session.adopt(experiment, inquiry)
    for state in workbench.tracing.maps.values():
        state.chosen = None
    workbench.session.before = None

    lab.place_cursor(int(setup["cursor"]) if "cursor" in setup else None)
    lab.choices.map = setup.get("map", "share")
    lab.choices.measure = setup.get("measure", "share")
    lab.choices.colour = setup.get("colour", "probability")
    for head in model.heads:
        if head in parse_sites(setup.get("head", "")):
            lab.show_head(head)
    if "stage" in setup and model.heads:
        stage = parse_stage(setup["stage"])
        workbench.inside.go_to(stage._replace(layer=min(stage.layer, model.layers - 1)))
    workbench.inside.key = None
    workbench.inside.shows_values = False
    workbench.bench.set_logits(setup.get("logits", OPENING_LOGITS))
    workbench.bench.draws = int(setup.get("draws", 10))
    workbench.studies.choose(setup.get("study", workbench.studies.name))

    if not workbench.transcript or workbench.transcript.lesson != lesson:
        workbench.transcript = Transcript(lesson)
    tutor = workbench.tutor = Tutor(workbench, lesson, index)
    lab.lesson_needs_map = bool(tutor.figures & {"strongest", "strength"})
    workbench.offers_lessons = False
    workbench.studies.withholds_finding = True
    workbench.explains = False
    workbench.frontend.show(setup["screen"], setup.get("pane", "main"))


class Tutor:
    """One step of a lesson, as it is being taken."""

    def __init__(self, workbench: Workbench, lesson: Lesson, index: int) -> None:
        self._workbench = workbench
        self.lesson = lesson
        self.index = index
        self.step: LessonStep = lesson.steps[index]
        self.explaining = False
        self.guess = ""  # the choice that the learner made
        texts = QUOTE.findall(self.step.say + self.step.ask + self.step.then)
        self.figures = set(re.findall(r"\w+", " ".join([self.step.claim, *texts]))) & FIGURES.keys()
        self._pending = self.step.actions  # those that the learner has yet to take
        self._was: dict[str, Any] = {}  # the figures before the learner acted
        self._now: dict[str, Any] = {}
        self._is_untouched = True

    @property
    def awaits_enter(self) -> bool:
        return self.explaining or not self.step.press

    @property
    def keys_to_press(self) -> list[str]:
        return self.step.press.split()[len(self.step.actions) - len(self._pending) :]

    @property
    def awaits_guess(self) -> bool:
        """Going on without one is allowed."""
        return bool(self.step.guesses) and not (self.guess or self.explaining) and self._is_untouched

    @property
    def is_ready(self) -> bool:
        """Whether the figures that the text quotes are known."""
        return bool(self._was) or not self.figures or not self._is_untouched or self.explaining

    @property
    def has_measured(self) -> bool:
        return bool(self._now)

    def take(self, key: str) -> bool:
        """Whether a key was meant for the lesson, and not for the screen."""
        if self.awaits_guess and key in self.step.guesses:
            self.guess = self.step.guesses[key]
            self.explaining = not self.step.press and bool(self.step.then)
            return True
        return key == "enter" and self._take_enter()

    def _take_enter(self) -> bool:
        """Whether enter was meant for the lesson. Pressed once too often, it should not disturb a fresh step."""
        if self.awaits_enter and self.step.then and not self.explaining:
            self.explaining = True
        elif self.awaits_enter:
            begin(self._workbench, self.lesson, self.index + 1)
        elif self._is_untouched and self._pending[:1] != ["enter"]:
            self._workbench.frontend.say(f"This step waits for another key: {self.step.press}")
        else:
            return False
        return True

    def saw(self, action: str) -> None:
        if self._pending[:1] == [action]:
            self._pending.pop(0)
            self._is_untouched = False

    def observe(self) -> None:
        """Figures are read only when the screens are at rest, and stay as they were once the step is done."""
        compute = self._workbench.frontend.compute
        if not compute.idle or self.has_measured:
            return
        figures = {name: measure(name, self._workbench) for name in self.figures}
        if not compute.idle:  # asking for a figure set some work going
            return
        if self._is_untouched:
            self._was = figures
        if self.explaining or (self.step.press and not self._pending):
            self._now, self.explaining = figures, True
            self._workbench.studies.withholds_finding = False

    def _value(self, term: str, before: bool = False) -> Any:
        name = term.removeprefix("was ")
        if name not in FIGURES:
            return float(term)
        return (self._now if self.explaining and name == term and not before else self._was).get(name)

    def failed_claims(self) -> list[str]:
        def holds(left: Any, sign: str, right: Any) -> bool:
            if isinstance(left, float) and isinstance(right, float) and math.isclose(left, right, abs_tol=1e-6):
                return sign == "="
            try:
                return left is not None and right is not None and bool(COMPARISONS[sign](left, right))
            except TypeError:
                return False

        return [f"{a} {sign} {b}" for a, sign, b in self.step.claims if not holds(self._value(a), sign, self._value(b))]

    def filled(self, text: str, before: bool = False) -> list[tuple[str, bool]]:
        """The parts of a text with its figures put in, each with whether it is a figure.

        With `before`, the figures are those from before the learner acted.
        """
        parts: list[tuple[str, bool]] = []
        for index, part in enumerate(QUOTE.split(text)):
            is_figure = index % 2 == 1
            if is_figure:
                value = self._value(part, before)
                part = "…" if value is None else FIGURES[part.removeprefix("was ")].shown(value)
            elif parts and re.search(r"[.!?]'$", parts[-1][0]):  # a quoted answer has ended the sentence already
                part = part.removeprefix(".")
            parts.append((part, is_figure))
        return parts

    def record(self, panes: Callable[[], Frame]) -> None:
        """Put this step into the transcript, with a picture from before the learner acted and one from after."""
        if not (transcript := self._workbench.transcript):
            return
        shown = transcript.steps.setdefault(self.index, ShownStep(self.step))
        if self.explaining:
            shown.then = self._plain(self.step.then, before=False)
            shown.after = panes()
        elif self._is_untouched and self.is_ready:
            shown.before = panes()
        shown.say = self._plain(self.step.say, before=True)
        shown.ask = self._plain(self.step.ask, before=True)

    def _plain(self, text: str, before: bool) -> str:
        return "".join(part for part, _ in self.filled(text, before))
