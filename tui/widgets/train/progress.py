"""A training that is under way: how far it is, and what the model writes now."""

from ...bindings import pane_bindings
from ...drawing.marks import progress, spaced_bar
from ...drawing.picture import Picture
from ...drawing.rows import Span, wrap
from ...state.trainings import Trainings
from ...wording import exam_result
from .pane import TrainPane

LABEL_WIDTH = 24


class Progress(TrainPane):
    BINDINGS = pane_bindings("Train", {"space": "pause/go on", "s": "stop and open it"})

    def __init__(self, trainings: Trainings) -> None:
        super().__init__("progress", trainings)

    def paint(self, width: int, height: int) -> Picture:
        if not (training := self.trainings.live):
            return Picture("")
        history = training.history
        exam = training.latest
        room = width - LABEL_WIDTH - 5
        step = len(history.losses)
        total = history.last_step(training.recipe)
        rows = [[Span(f"step {step:,} of {total:,}".ljust(LABEL_WIDTH)), *progress(step / total, room)]]
        if exam.correct is not None:
            right = f"{exam.correct} of {history.questions} right".ljust(LABEL_WIDTH)
            rows.append([Span(right + spaced_bar(exam.correct / history.questions, room), "good")])
        prompt = f"{history.prompt}?" if history.questions else history.prompt
        rows += [[], *wrap([Span(prompt, "dim"), Span(exam.sample.rstrip("\n"), "bold")], width)]
        return Picture("Learning" if training.running else "Paused", rows, readout=exam_result(exam, history))

    def explanation(self) -> str:
        if not (training := self.trainings.live):
            return ""
        result = f"At step {training.latest.step:,}: {exam_result(training.latest, training.history)}."
        return (
            "At each step the model reads some stretches of the file, and its weights are nudged towards the "
            f"characters that really came next. {result} The text is what it writes now. It is saved as it goes, "
            "so you can pause it, or stop and try it."
        )
