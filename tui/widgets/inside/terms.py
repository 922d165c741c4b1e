"""One product of a query and a key, opened into its terms."""

import math

import numpy as np

from ....engine.arrays import Floats
from ...bindings import pane_bindings
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, beside, clamp, exactly, fit
from ...drawing.vectors import numbers, signed_bar
from ...reports.report import Rows
from ...state.inside import Inside
from ...text import left
from .attention import HeadPane

TERM_WIDTH, TERM_BAR = 26, 12
AROUND_TERMS = 6  # rows: the heading, a gap, and the four steps to the weight


class Terms(HeadPane):
    BINDINGS = pane_bindings("Inside", {"up down": "key", "enter": "close", "space": "off/on"})

    def __init__(self, inside: Inside) -> None:
        super().__init__("terms", inside)

    @property
    def _terms(self) -> Floats:
        terms: Floats = self.working.query * self.working.keys[self.inside.chosen_key]
        return terms

    def wanted_height(self, width: int) -> int:
        if not self.is_ready:
            return 1
        columns = max(width // (TERM_WIDTH + TERM_BAR), 1)
        return math.ceil(self.path.model.net.config.head_size / columns) + AROUND_TERMS

    def picture_of(self, width: int, height: int) -> Picture:
        working = self.working
        at = self.inside.chosen_key
        terms = self._terms
        steps = self._steps()
        room = max(height - AROUND_TERMS, 1)
        count = clamp(math.ceil(len(terms) / room), 1, max(width // TERM_WIDTH, 1))
        channels = np.arange(len(terms))
        if len(terms) > room * count:
            channels = np.argsort(-np.abs(terms), kind="stable")[: room * count - 1]
        size = width // count
        entries = [self._term(int(channel), size) for channel in channels]
        if rest := len(terms) - len(channels):
            their_sum = np.array([terms.sum() - terms[channels].sum()])
            entries.append([Span(f"{rest} smaller".ljust(17), "dim"), *numbers(their_sum)])
        tall = math.ceil(len(entries) / count)
        heading = [Span("    query ×  key  term", "dim")]
        columns = [[heading, *exactly(entries[tall * index :], tall)] for index in range(count)]
        rows = beside(*([fit(row, size) for row in column] for column in columns))
        title = f"{self.head_name} · query of {self.name_at(-1)} × key of {self.name_at(at)}"
        readout = f"Position {at} gets {self.weight_at(at)} of {working.head}'s attention."
        return Picture(title, [*rows, [], *steps], readout=readout, stale=self.inside.is_stale)

    def _term(self, channel: int, width: int) -> Row:
        query = self.working.query
        key = self.working.keys[self.inside.chosen_key]
        terms = self._terms
        row = [Span(f"{channel:3}", "faint"), *numbers(query[[channel]]), Span(" ", "dim"), *numbers(key[[channel]])]
        row += [Span(f"{terms[channel]:6.2f} ", "bold")]
        if width > TERM_WIDTH + TERM_BAR // 2:
            row += signed_bar(float(terms[channel]), float(np.abs(terms).max()), width - TERM_WIDTH)
        return row

    def _steps(self) -> list[Row]:
        """From the sum of the terms to the weight. As in the model, the largest score is subtracted before e^x."""
        working, at = self.working, self.inside.chosen_key
        largest = float(working.scores[working.mask].max())
        powers = np.exp(np.where(working.mask, working.scores - largest, -np.inf))
        steps = {
            "the terms add up to q·k": f"{working.products[at]:.2f}",
            f"÷ {self.divisor} gives the score": f"{working.scores[at]:.2f}",
            f"e^(score − largest), with {largest:.2f}": f"{powers[at]:.3f}" if working.mask[at] else "masked",
            f"÷ {powers.sum():.3f}, the sum over all keys": self.weight_at(at),
        }
        return [[Span(left(step, 36), "soft"), Span(figure.rjust(8), "mark bold")] for step, figure in steps.items()]

    def sentences(self) -> str:
        at, working = self.inside.chosen_key, self.working
        return (
            f"The query and the key are each {len(working.query)} numbers. Multiply them pair by pair, and add up: "
            f"that is q·k, {working.products[at]:.2f}. Pairs with the same sign raise it, so it is large where the two "
            f"point the same way. Dividing by {self.divisor} keeps long vectors from giving huge scores. The last two "
            f"lines are softmax, and give {self.weight_at(at)}."
        )

    def figures(self) -> tuple[str, Rows]:
        working, at = self.working, self.inside.chosen_key
        pairs = enumerate(zip(working.query.tolist(), working.keys[at].tolist(), self._terms.tolist(), strict=True))
        rows = [{"channel": channel, "query": query, "key": key, "term": term} for channel, (query, key, term) in pairs]
        return f"The terms add up to {working.products[at]:.2f}, which gives a weight of {self.weight_at(at)}.", rows
