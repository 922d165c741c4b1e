"""The Train screen's words: where things stand, a training's progress, and what was read from a file."""

from itertools import zip_longest

from ...engine.models.addresses import public_name
from ..bindings import pane_bindings
from ..drawing.marks import progress, spaced_bar
from ..drawing.picture import Picture, more
from ..drawing.rows import Row, Span, clamp, wrap
from ..reports.commands import Command
from ..reports.report import Report
from ..state.trainings import Picked, Trainings
from ..text import left, visible
from ..wording import exam_result, plan_summary
from .loss import TrainPane

FORMS = {
    "CSV or .xlsx": ["question,answer", "what is dew?,water on morning grass"],
    "flash cards": ["the text export of Anki or Quizlet"],
    "JSON Lines": ['{"question": "what is dew?", "answer": "water on grass"}'],
    "marked text": ["q: what is dew?", "a: water on morning grass"],
    "plain text": ["any prose, in any script"],
}
LABEL_WIDTH = 24
PREVIEWED_CHARACTERS = 100_000


class TrainStatus(TrainPane):
    def __init__(self, trainings: Trainings) -> None:
        super().__init__("status", trainings)

    def _rows_for(self, width: int) -> list[Row]:
        trainings, training = self.trainings, self.trainings.shown
        name, own = public_name(trainings.session.model.address.place), "f picks a file of your own to learn."
        if training is None and trainings.why_no_history:
            return wrap(f"Its history cannot be shown. {trainings.why_no_history}", width, "bad")
        if training is None:
            rows = wrap(
                f"{name} was not trained here, so it has no history to show. m chooses tiny, which has; {own}",
                width,
                "soft",
            )
            for form, lines in FORMS.items():
                rows.append([])
                for label, line in zip_longest([form], lines, fillvalue=""):
                    rows.append([Span(f"{label:14}", "accent"), Span(line, "dim")])
            return rows
        if training.error:
            return wrap(training.error.replace(str(training.folder), training.folder.name), width, "bad")
        if trainings.live:
            return wrap(f"It is saved as it learns, and opens as {training.folder.name}.", width, "soft")
        if not training.history.finished:
            return wrap(f"{name} stopped at step {len(training.history.losses):,}. Space goes on; {own}", width, "soft")
        return wrap(f"How {name} learnt. ↑ ↓ step through it; {own}", width, "soft")

    def wanted_height(self, width: int) -> int:
        return len(self._rows_for(width))

    def paint(self, width: int, height: int) -> Picture:
        return Picture("Train", self._rows_for(width))

    def explanation(self) -> str:
        return (
            "Here a small model can learn a file of your own: questions with their answers, or plain text. It starts "
            "from random weights, and each step nudges them so that the next character is less of a surprise. "
            "f picks the file, and you see what was read before anything starts."
        )


class Progress(TrainPane):
    BINDINGS = pane_bindings("Train", {"space": "pause/go on", "s": "stop and open it"})

    def __init__(self, trainings: Trainings) -> None:
        super().__init__("progress", trainings)

    def paint(self, width: int, height: int) -> Picture:
        if not (training := self.trainings.live):
            return Picture("")
        history, exam, room = training.history, training.latest, width - LABEL_WIDTH - 5
        step, total = len(history.losses), history.last_step(training.recipe)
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


class Preview(TrainPane):
    BINDINGS = pane_bindings(
        "Train", {"enter": "start", "z": "size", "up down": "scroll", "f": "another file", "escape": "cancel"}
    )

    def __init__(self, trainings: Trainings) -> None:
        super().__init__("preview", trainings)
        self._first = 0

    def on_show(self) -> None:
        self._first = 0

    def _lines_of(self, picked: Picked) -> list[str]:
        return picked.reading.corpus.text[:PREVIEWED_CHARACTERS].split("\n")

    def _count(self, picked: Picked) -> int:
        return len(picked.reading.corpus.pairs) or len(self._lines_of(picked))

    def _heading(self, picked: Picked, width: int) -> list[Row]:
        reading = picked.reading
        rows = wrap(reading.summary, width, "bold")
        for note in reading.notes:
            rows += wrap(note, width, "mark")
        plan = [Span(f"Size {picked.size}: ", "accent"), Span(plan_summary(picked.recipe, reading.corpus), "soft")]
        return [*rows, *wrap(plan, width), []]

    def action_down(self, by: int) -> None:
        if picked := self.trainings.picked:
            room = self.size.height - len(self._heading(picked, self.size.width))
            self._first = clamp(self._first + by, 0, self._count(picked) - room)

    def paint(self, width: int, height: int) -> Picture:
        if not (picked := self.trainings.picked):
            return Picture("")
        rows, pairs = self._heading(picked, width), picked.reading.corpus.pairs
        shown = range(self._count(picked))[self._first :][: max(height - len(rows), 0)]
        if pairs:
            for index in shown:
                question = left(visible(f"{pairs[index].question}?"), width * 2 // 5)
                rows.append([Span(f"{index + 1:5} ", "faint"), Span(f"{question} ", "dim"), Span(pairs[index].answer)])
        else:
            rows += [[Span(line[:width], "dim")] for line in self._lines_of(picked)[shown.start : shown.stop]]
        status = more(shown, len(pairs)) if pairs else "its last tenth is held out"
        return Picture("What was read", rows, status, "Enter starts. z changes the size.")

    def explanation(self) -> str:
        if not (picked := self.trainings.picked):
            return ""
        return (
            f"This is the file as the model will see it, in lower case. {picked.reading.summary} Check that questions "
            "and answers are the right way round. Weights are the numbers that training sets: more of them hold more, "
            "and take longer. The window is how many characters the model sees at once."
        )

    def report(self) -> Report | None:
        if not (picked := self.trainings.picked):
            return None
        corpus, name = picked.reading.corpus, picked.file.name
        rows = [pair._asdict() for pair in corpus.pairs] or [{"line": line} for line in self._lines_of(picked)]
        command = Command("train", name, "--out", picked.file.stem, "--size", picked.size, "--dry-run")
        return Report(
            f"What was read from {name}", " ".join([picked.reading.summary, *picked.reading.notes]), rows, command
        )
