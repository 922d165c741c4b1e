"""Playing a lesson: set the screens up, wait for the learner's key, then explain with the live figures."""

import math
import re
from functools import partial
from typing import Any

from ...engine.models.addresses import resolve
from ...engine.models.catalog import SUGGESTED, needs_download
from ...engine.models.model import Model
from ...engine.sampling.settings import Sampler, parse_sampler
from ...engine.transformer.sites import parse_sites
from ..dialogs.chooser import Chooser, Option
from ..drawing.frames import Pane, framed
from ..drawing.rows import Row, Span, wrap
from ..keys import SIGNS
from ..sampler.page import OPENING_LOGITS
from ..screens import Screens
from ..state.session import opening_experiment
from .figures import FIGURES, measure
from .format import COMPARISONS, QUOTE, Lesson, LessonStep, bundled_lessons, read_lesson


class Tutor:
    def __init__(self, screens: Screens) -> None:
        self._screens, self._desk = screens, screens.desk
        self.lesson: Lesson | None = None
        self.index = 0
        self.explaining = False
        self._pending: list[str] = []  # actions that the learner has yet to take
        self._was: dict[str, Any] = {}  # the figures before the learner acted
        self._now: dict[str, Any] = {}
        self._untouched = True

    @property
    def step(self) -> LessonStep:
        assert self.lesson
        return self.lesson.steps[self.index]

    @property
    def awaits_enter(self) -> bool:
        return self.lesson is not None and (self.explaining or not self.step.press)

    def take_enter(self) -> bool:
        """Whether enter was meant for the lesson. Pressed once too often, it should not disturb a fresh step."""
        if self.awaits_enter:
            self._advance()
            return True
        if self.lesson and self._untouched and self._pending[:1] != ["enter"]:
            self._desk.say(f"This step waits for another key: {self.step.press}")
            return True
        return False

    def chooser(self) -> Chooser:
        options = []
        if self.lesson:
            options = [
                Option("this step again", partial(self.begin, self.lesson, self.index), "puts the screens back"),
                Option("the next step", partial(self.begin, self.lesson, self.index + 1)),
                Option("the step before", partial(self.begin, self.lesson, max(self.index - 1, 0))),
                Option("leave the lesson", self.end),
            ]
        lessons = enumerate(map(read_lesson, bundled_lessons()), 1)
        options += [Option(f"{n}. {each.title}", partial(self.begin, each), "", each.summary) for n, each in lessons]
        return Chooser("Lessons", options)

    def begin(self, lesson: Lesson, index: int = 0) -> None:
        if index >= len(lesson.steps):
            self.end()
            self._desk.say(f"That was the end of '{lesson.title}'. Play on, or press L for another lesson.")
            return
        name = lesson.steps[index].setup["model"]
        address = resolve(name, in_working_folder=False)
        go = partial(self._screens.session.with_model, address, partial(self._set_up, lesson, index))
        if needs_download(address):
            fetch = Option(f"download {name}", go, SUGGESTED.get(name, "from huggingface.co"))
            self._desk.open(Chooser("This lesson needs a model", [Option("not now", self.end), fetch]))
        else:
            go()

    def end(self) -> None:
        self.lesson, self._screens.lab.spotlight = None, ""

    def _advance(self) -> None:
        if self.lesson and self.step.then and not self.explaining:
            self.explaining = True
        elif self.lesson:
            self.begin(self.lesson, self.index + 1)

    def saw(self, action: str) -> None:
        if self._pending[:1] == [action]:
            self._pending.pop(0)
            self._untouched = False

    def _set_up(self, lesson: Lesson, index: int, model: Model) -> None:
        screens, setup = self._screens, lesson.steps[index].setup
        lab, pane = screens.lab, setup.get("pane", "")
        fields: dict[str, Any] = {name: setup[name] for name in ("prompt", "off") if name in setup}
        fields["sampler"] = parse_sampler(setup.get("sampler", "temperature 1"), Sampler())
        fields |= {"seed": int(setup.get("seed", 1)), "bos": setup.get("bos") == "yes" or None}
        screens.open_in_lab(opening_experiment(model, **fields))
        screens.session.before = None
        lab.place_cursor(int(setup["cursor"]) if "cursor" in setup else None)
        lab.spotlight, lab.focus = pane, pane if pane in lab.stops() else "bars"
        lab.choices.map, lab.choices.measure = setup.get("map", "share"), "share"
        for head in (head for head in model.heads if head in parse_sites(setup.get("head", ""))):
            lab.show_head(head)
        screens.sampler.set_logits(setup.get("logits", OPENING_LOGITS))
        screens.sampler.focus, screens.sampler.draws = (
            "grid" if pane == "grid" else "knobs",
            int(setup.get("draws", 10)),
        )
        screens.studies.choose(setup.get("study", screens.studies.study))
        screens.studies.focus = "table" if pane == "table" else "list"
        screens.show(setup["screen"])
        self.lesson, self.index, self.explaining, self._untouched = lesson, index, False, True
        self._pending, self._was, self._now = self.step.actions, {}, {}

    def _observe(self) -> None:
        """Figures are read only when the screens are at rest, and stay as they were once the step is done."""
        step = self.step
        if self._desk.dialog or not self._desk.computer.idle or (self.explaining and self._now):
            return
        words = set(re.findall(r"\w+", " ".join([step.claim, *QUOTE.findall(step.say + step.ask + step.then)])))
        figures = {name: measure(name, self._screens) for name in words & FIGURES.keys()}
        if not self._desk.computer.idle:  # asking for a figure set some work going
            return
        if self._untouched:
            self._was = figures
        if self.explaining or (step.press and not self._pending):
            self._now, self.explaining = figures, True

    def _value(self, term: str) -> Any:
        name = term.removeprefix("was ")
        return (
            (self._now if self.explaining and name == term else self._was).get(name) if name in FIGURES else float(term)
        )

    def failed_claims(self) -> list[str]:
        def holds(left: Any, sign: str, right: Any) -> bool:
            if isinstance(left, float) and isinstance(right, float) and math.isclose(left, right, abs_tol=1e-6):
                return sign == "="
            try:
                return left is not None and right is not None and bool(COMPARISONS[sign](left, right))
            except TypeError:
                return False

        return [f"{a} {sign} {b}" for a, sign, b in self.step.claims if not holds(self._value(a), sign, self._value(b))]

    def _filled(self, text: str, ink: str) -> Row:
        row = []
        for at, part in enumerate(QUOTE.split(text)):
            value = self._value(part) if at % 2 else None
            shown = "…" if value is None else FIGURES[part.removeprefix("was ")].shown(value)
            row.append(Span(shown, "mark") if at % 2 else Span(part, ink))
        return row

    def _instruction(self) -> Row:
        step = self.step
        if self.explaining and self._now and self.failed_claims():
            return [Span("Other things changed too, so the figures differ. L repeats the step.", "bad")]
        if self.awaits_enter:
            return [
                Span("enter", "accent bold"),
                Span(" shows the answer" if step.then and not self.explaining else " goes on"),
            ]
        if not self._pending:
            return [Span(f"Type {step.type} and press enter" if self._desk.dialog else "working…", "good")]
        keys = " ".join(SIGNS.get(key, key) for key in step.press.split()[-len(self._pending) :])
        typing = [Span(", type "), Span(step.type, "good bold"), Span(", enter")] if step.type else []
        return [Span("Guess first, then press " if step.ask else "Press "), Span(keys, "good bold"), *typing]

    def draw(self, width: int, most: int) -> list[Row]:
        self._screens.studies.withholds_finding = self.lesson is not None and not self.explaining
        if not self.lesson:
            return []
        self._observe()
        step = self.step
        asking = [*self._filled(step.say, ""), Span(" " * bool(step.say)), *self._filled(step.ask, "good")]
        phases = [wrap(asking, width - 4), wrap(self._filled(step.then, "") if step.then else asking, width - 4)]
        pane = Pane(
            self.lesson.title,
            phases[self.explaining],
            f"step {self.index + 1} of {len(self.lesson.steps)} · L menu",
            self._instruction(),
        )
        # As high as the longer text, so that the panes do not jump when the answer comes.
        return framed(lambda *_: pane, width, min(max(3, *map(len, phases)) + 2, max(most, 5)))
