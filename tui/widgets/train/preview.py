"""What was read from a file, before any training starts."""

from ...bindings import pane_bindings
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, clamp, wrap
from ...reports.commands import Command
from ...reports.report import Report
from ...state.trainings import Picked, Trainings
from ...text import left, visible
from ...wording import plan_summary
from .pane import TrainPane

PREVIEWED_CHARACTERS = 100_000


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
        rows = self._heading(picked, width)
        pairs = picked.reading.corpus.pairs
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
