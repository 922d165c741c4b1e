"""The sampler's arithmetic, line by line."""

from dataclasses import replace

from ....engine.sampling.working import Line, working
from ...bindings import pane_bindings
from ...drawing.inks import series
from ...drawing.picture import Picture, more
from ...drawing.rows import Span, clamp
from ...reports.report import Report
from ...state.bench import Bench
from ...text import left, right
from ...wording import chain_text, worked_figure
from .pane import BenchPane

LABEL_WIDTH, NOTE_WIDTH, FIGURE_WIDTH = 11, 12, 8


class Working(BenchPane):
    BINDINGS = pane_bindings("Sampler", {"up down": "scroll"})

    def __init__(self, bench: Bench) -> None:
        super().__init__("working", bench)
        self._first = 0

    @property
    def _worked(self) -> list[Line]:
        return working(self.passage.trace, self.passage.sampler, self.passage.ids)

    def _with_headings(self) -> list[Line | str]:
        entries: list[Line | str] = []
        stage = "model"
        for line in self._worked:
            entries += [line] if line.stage == stage else [line.stage, line]
            stage = line.stage
        return entries

    def wanted_height(self, width: int) -> int:
        return len(self._with_headings()) + 1

    def action_down(self, by: int) -> None:
        self._first = clamp(self._first + by, 0, len(self._with_headings()) + 1 - self.size.height)

    def paint(self, width: int, height: int) -> Picture:
        names = self.passage.names[: (width - LABEL_WIDTH - NOTE_WIDTH) // FIGURE_WIDTH]
        entries = self._with_headings()
        shown = range(len(entries))[clamp(self._first, 0, len(entries) + 1 - height) :][: height - 1]
        heading = [Span(right(name, FIGURE_WIDTH), f"{series(at)} bold") for at, name in enumerate(names)]
        rows = [[Span(" " * LABEL_WIDTH), *heading]]
        for entry in entries[shown.start : shown.stop]:
            if isinstance(entry, str):
                rows.append([Span(f"{entry} ", "accent"), Span("╌" * (width - len(entry) - 1), "line")])
                continue
            ink = "bold" if entry.is_result else "soft"
            figures = [
                Span(right(worked_figure(each), FIGURE_WIDTH), "faint" if each is None else ink)
                for each in entry.values
            ]
            label = Span(left(f" {entry.label}", LABEL_WIDTH), ink)
            rows.append([label, *figures[: len(names)], Span(f"  {entry.note}", "dim")])
        others = len(self.passage.trace.logits) - len(names)
        readout = f"The sums include {others:,} more." if others else chain_text(self.passage.sampler)
        return Picture("Working", rows, more(shown, len(entries)), readout)

    @property
    def _finding(self) -> str:
        leader, lines = self.passage.leader, self._worked
        first, last = (worked_figure(line.values[leader]) for line in (lines[0], lines[-1]))
        return f"{self.passage.names[leader]} goes from a logit of {first} to a probability of {last}."

    def explanation(self) -> str:
        return (
            "Every step that the sampler takes, as you would work it by hand. Softmax raises e to each score and "
            "divides by the sum. Temperature divides the scores first. A cut, such as top-p with its running total, "
            f"keeps some probabilities and divides them by their sum, so that they add up to 1 again. {self._finding}"
        )

    def report(self) -> Report:
        names = [f"{at + 1}. {name}" for at, name in enumerate(self.passage.names)]
        rows: list[dict[str, object]] = [
            {"stage": line.stage, "step": line.label, **dict(zip(names, line.values, strict=True)), "note": line.note}
            for line in self._worked
        ]
        report = self.reporting("The sampler's arithmetic", self._finding, rows)
        return report if self.bench.follows_lab else replace(report, command=report.command.adding("--working"))
