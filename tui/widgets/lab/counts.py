"""A bigram model has no attention. Its counts are all that it has."""

from collections import Counter
from functools import partial

from ....engine.models.bigram import Bigram
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, choice, window, wrap
from ...reports.commands import command_for
from ...reports.report import Report
from ...state.lab import Lab
from ...text import counted, left, quoted
from .pane import NOT_YET, LabPane

WORD_WIDTH, MOST_DOTS, ENTRY_WIDTH = 10, 8, 24
OWN_LINES = 4  # for the word before the cursor


class Counts(LabPane):
    def __init__(self, lab: Lab) -> None:
        super().__init__("counts", lab)

    def _counts_before(self, position: int) -> Counter[int]:
        view = self.view
        if isinstance(view.model, Bigram) and view.run.steps:
            return view.model.followers[view.tokens[position - 1]]
        return Counter()

    @property
    def _followers(self) -> Counter[int]:
        return self._counts_before(self.view.position)

    @property
    def _ranked(self) -> list[tuple[int, int]]:
        return sorted(self._followers.items(), key=lambda item: (-item[1], item[0]))

    @property
    def _word(self) -> str:
        return quoted(self.view.label(self.view.position - 1).strip())

    @property
    def _finding(self) -> str:
        return f"{counted(self._followers.total(), 'pair')} begin with {self._word}."

    def paint(self, width: int, height: int) -> Picture:
        view, ranked = self.view, self._ranked
        if not view.run.steps:
            return Picture("Counts", wrap(NOT_YET, width, "dim"))
        lines = min(height, OWN_LINES)
        rows: list[Row] = [[] for _ in range(lines)]
        for place, (token, count) in enumerate(ranked[: lines * (width // ENTRY_WIDTH)]):
            dots = "●" * round(count * min(1, MOST_DOTS / ranked[0][1]))
            rows[place % lines] += [
                Span(left(view.model.label(token).strip(), WORD_WIDTH)),
                Span(f"{count:4} ", "dim"),
                Span(dots.ljust(MOST_DOTS + 1), "mark" if token == view.tokens[view.position] else "accent"),
            ]
        if height > lines + 3:
            rows += [[], [Span("each word of the text, and what has followed it how often", "dim")]]
            rows += [
                self._walked(index + 1, width)
                for index in window(len(view.tokens) - 1, height - len(rows), view.position - 1)
            ]
        readout = f"{self._finding} It sees one word back, so it needs no attention.", self._finding
        return Picture(f"Counts · what follows {self._word}", rows, counted(len(ranked), "word"), readout)

    def _walked(self, position: int, width: int) -> Row:
        view = self.view
        row = [Span(left(view.label(position - 1).strip(), WORD_WIDTH)), Span(" → ", "faint")]
        for token, count in self._counts_before(position).most_common(width // WORD_WIDTH):
            ink = "mark" if token == view.tokens[position] else "soft"
            row += [Span(view.model.label(token).strip(), ink), Span(f" {count}  ", "faint")]
        return choice(row, width, position == view.position, partial(self.lab.go_to, position))

    def explanation(self) -> str:
        view = self.view
        if not view.run.steps:
            return NOT_YET
        count = self._followers[view.tokens[view.position]]
        return (
            f"This model only counts which word follows which in its text. {self._finding} In {count} of them "
            f"the next word is {self.token_name}, and that share is its probability. It knows nothing of any word "
            "further back, so it wanders and loops easily."
        )

    def report(self) -> Report:
        experiment = self.view.run.experiment
        rows = [{"word": self.view.model.label(token).strip(), "count": count} for token, count in self._ranked]
        return Report.on(experiment, self.picture.title, self._finding, rows, command_for(experiment))
