"""A model's checkpoints, each with its results and a sample of its writing."""

from functools import partial

from ....engine.training.history import Exam, History
from ...drawing.marks import spaced_bar
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, choice, window
from ...reports.report import Report
from ...state.trainings import Trainings
from ...wording import exam_result
from .pane import TrainPane

METER_WIDTH = 10
WIDE = 60  # from here on there is room for the loss and a meter


class Checkpoints(TrainPane):
    def __init__(self, trainings: Trainings) -> None:
        super().__init__("checkpoints", trainings)

    def wheel(self, by: int) -> None:
        self.trainings.open_step(self.trainings.session.checkpoint_away(by))

    def wanted_height(self, width: int) -> int:
        return len(self.trainings.shown.history.exams) + 1 if self.trainings.shown else 0

    def _chosen(self, history: History) -> Exam:
        return next((exam for exam in history.exams if exam.step == self.trainings.marked_step), history.exams[-1])

    def paint(self, width: int, height: int) -> Picture:
        if not self.trainings.shown:
            return Picture("")
        history = self.trainings.shown.history
        shown = window(len(history.exams), height - 1, history.exams.index(self._chosen(history)))
        score = "right" if history.questions else " held"
        if width > WIDE:
            score = f" loss {score}"
        if width > WIDE and history.questions:
            score += " " * (METER_WIDTH + 1)
        rows = [
            [Span(f"   step {score} {history.prompt}", "dim")],
            *(self._line(history, history.exams[at], width) for at in shown),
        ]
        exam = self._chosen(history)
        readout = "" if self.trainings.live else f"step {exam.step:,}: {exam_result(exam, history)}"
        return Picture("Checkpoints", rows, more(shown, len(history.exams)), readout)

    def _line(self, history: History, exam: Exam, width: int) -> Row:
        is_open = exam.step == self.trainings.marked_step
        row = [Span("▸" if is_open else " ", "mark"), Span(f"{exam.step:6,} ", "soft")]
        if width > WIDE:
            row.append(Span(f"{exam.loss:5.2f} ", "dim"))
        row.append(Span(f"{exam.held_out:5.2f} " if exam.correct is None else f"{exam.correct:5} ", "good"))
        if width > WIDE and exam.correct is not None:
            row.append(Span(spaced_bar(exam.correct / history.questions, METER_WIDTH) + " ", "good"))
        row.append(Span(exam.sample.strip("\n")[:width].lstrip(" ")))
        return choice(row, width, is_open, partial(self.trainings.open_step, exam.step))

    def explanation(self) -> str:
        if not self.trainings.shown:
            return ""
        history = self.trainings.shown.history
        exam = self._chosen(history)
        score = "Right counts its exactly right answers" if history.questions else "Held is its loss on unseen text"
        return (
            f"A checkpoint is the model as it was at one step of its training. {score}, and the text is a sample "
            f"of its writing. At step {exam.step:,}: {exam_result(exam, history)}. ↑ and ↓ open another checkpoint, "
            "on all screens, so you can watch noise turn into language."
        )

    def report(self) -> Report | None:
        if not self.trainings.shown:
            return None
        return self.reporting("Checkpoints", [dict(vars(exam)) for exam in self.trainings.shown.history.exams])
