"""The box that holds a lesson's step."""

from typing import TYPE_CHECKING

from ..drawing.picture import Label, Picture
from ..drawing.rows import Row, Span, wrap
from ..keys import SIGNS
from ..state.workbench import Workbench
from .pane import Pane

if TYPE_CHECKING:
    from ..lessons.tutor import Tutor


class LessonBox(Pane):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__("lesson")
        self._workbench = workbench

    def _phases(self, width: int) -> list[list[Row]]:
        """The text before the learner acts, and after."""
        if not (tutor := self._workbench.tutor):
            return [[], []]

        def filled(text: str, ink: str) -> Row:
            return [Span(part, "mark" if is_figure else ink) for part, is_figure in tutor.filled(text)]

        step = tutor.step
        asking = wrap(filled(f"{step.say} ".lstrip(), "") + filled(step.ask, "good"), width)
        choices = [
            Span(f"{key}) {text}".replace(" ", "\xa0") + "   ", "mark bold" if text == tutor.guess else "accent")
            for key, text in step.guesses.items()
        ]
        answer = wrap(self._verdict(tutor) + filled(step.then, ""), width) if step.then else asking
        return [asking + wrap(choices, width) if choices else asking, answer]

    def _verdict(self, tutor: "Tutor") -> Row:
        """There is none if the step did not turn out as the lesson expects."""
        if not tutor.guess or (tutor.has_measured and tutor.failed_claims()):
            return []
        if tutor.guess == tutor.step.correct:
            return [Span("Right. ", "good bold")]
        return [Span(f"No: {tutor.step.correct}. ", "bad bold")]

    def wanted_height(self, width: int) -> int:
        """That of the longer text, so that the panes do not jump when the answer comes."""
        return max(map(len, self._phases(width)))

    def paint(self, width: int, height: int) -> Picture:
        if not (tutor := self._workbench.tutor):
            return Picture("")
        status = f"step {tutor.index + 1} of {len(tutor.lesson.steps)} · L menu"
        if not tutor.is_ready:
            return Picture(tutor.lesson.title, [[Span("The model is working…", "dim")]], status)
        return Picture(tutor.lesson.title, self._phases(width)[tutor.explaining], status, self._instruction())

    def _instruction(self) -> Label:
        tutor = self._workbench.tutor
        assert tutor
        step = tutor.step
        if tutor.has_measured and (failed := tutor.failed_claims()):
            differ, again = "The figures differ from what the lesson expects", "L repeats the step."
            wordings = f"{differ} ({failed[0]}). {again}", f"{differ} ({failed[0]}).", f"{differ}. {again}"
            return tuple([Span(wording, "bad")] for wording in wordings)
        if tutor.awaits_guess:
            return [Span("Guess first: press "), Span(", ".join(step.guesses), "good bold")]
        if tutor.awaits_enter:
            result = " shows the answer" if step.then and not tutor.explaining else " goes on"
            return [Span("enter", "accent bold"), Span(result)]
        if not tutor.keys_to_press:
            return [Span("working…" if self.screen.is_active else f"Type {step.type} and press enter", "good")]
        keys = Span(" ".join(SIGNS.get(key, key) for key in tutor.keys_to_press), "good bold")
        typing = [Span(", type "), Span(step.type, "good bold"), Span(", enter")] if step.type else []
        brief = [Span("Press "), keys, *typing]
        if tutor.guess and not step.type:
            return [*brief, Span(" to find out")]
        return ([Span("Guess first, then press "), keys, *typing], brief) if step.ask and not step.guesses else brief
