"""One head's weights, a key at a time, and any one product opened into its terms."""

import math
from functools import partial

import numpy as np

from ...engine.analysis.token_path import HeadWorking
from ...engine.arrays import Floats
from ..bindings import pane_bindings
from ..drawing.inks import heat
from ..drawing.marks import scale_legend, spaced_bar
from ..drawing.picture import Picture, more
from ..drawing.rows import Row, Span, beside, choice, clamp, exactly, fit, window
from ..drawing.vectors import NUMBER_WIDTH, numbers, signed_bar, vector_row
from ..reports.report import Rows
from ..state.inside import Inside
from ..text import left, percent
from ..wording import pushed_tokens
from .inside_pane import InsidePane

FIGURES_WIDTH = 21  # for the product, the score and the weight
OTHER_ROWS = 5  # the query, the heading, the mask, the mixed values and their pushes
TERM_WIDTH, TERM_BAR = 26, 12
AROUND_TERMS = 6  # rows: the heading, a gap, and the four steps to the weight


class HeadPane(InsidePane):
    @property
    def is_ready(self) -> bool:
        return super().is_ready and self.inside.working is not None

    @property
    def working(self) -> HeadWorking:
        assert self.inside.working
        return self.inside.working

    @property
    def head_name(self) -> str:
        head = self.working.head
        return f"{head} (off)" if head in self.inside.session.experiment.off else str(head)

    @property
    def divisor(self) -> str:
        size, divisor = len(self.working.query), 1 / self.working.scale
        return f"√{size}" if np.isclose(divisor**2, size) else f"{divisor:.3g}"

    def action_down(self, by: int) -> None:
        if self.is_ready:
            self.inside.key = clamp(self.inside.chosen_key + by, 0, len(self.working.weights) - 1)

    def action_space(self) -> None:
        self.inside.switch(self.inside.head)

    def weight_at(self, position: int) -> str:
        return percent(float(self.working.weights[position])) if self.working.mask[position] else "masked"


class Weights(HeadPane):
    BINDINGS = pane_bindings("Inside", {"up down": "key", "enter": "terms", "space": "off/on", "v": "values"})

    def __init__(self, inside: Inside) -> None:
        super().__init__("weights", inside)

    def _widths(self, width: int) -> tuple[int, int]:
        """Of a row's name, and of its vector."""
        size, names = len(self.working.query), 8 if self.path.model.writes_characters else 13
        room = width - names - FIGURES_WIDTH
        if size * NUMBER_WIDTH <= room - 8:
            return names, size * NUMBER_WIDTH
        return names, 2 * size if 2 * size <= room - 8 else min(size, room - 4)

    def picture_of(self, width: int, height: int) -> Picture:
        working, chosen = self.working, self.inside.chosen_key
        names, size = self._widths(width)
        what, vectors = ("value", working.values) if self.inside.shows_values else ("key", working.keys)
        shown, scale = window(len(vectors), height - OTHER_ROWS, chosen), float(np.abs(vectors).max())
        heading = f"{'':{names}}{what:{size}}{'q·k':>7}{'÷' + self.divisor:>7}{'weight':>7}"
        rows = [self._vector("query", working.query, names, size), [Span(heading, "dim")]]
        for at in shown:
            row = [Span("▸" if at == chosen else " ", "mark"), Span(f"{at:3} ", "dim")]
            row += [Span(left(self.text_at(at), names - 6) + " "), *vector_row(vectors[at], size, scale)]
            row += [Span(f"{working.products[at]:7.1f}", "dim"), Span(f"{working.scores[at]:7.2f}", "soft")]
            weight = float(working.weights[at])
            row += [
                Span(f"{self.weight_at(at):>7} ", "bold"),
                Span(spaced_bar(weight, width - names - size - FIGURES_WIDTH - 1), heat(weight)),
            ]
            rows.append(choice(row, width, at == chosen, partial(setattr, self.inside, "key", at)))
        rows.append([Span(f"{'':{names}}later tokens: masked, weight 0", "faint")])
        rows.append(self._vector("mixed", working.output, names, size))
        rows.append([Span("pushes".ljust(names), "dim"), Span(pushed_tokens(self.path.model, working.pushes[:4]))])
        legend = "" if size == len(working.query) * NUMBER_WIDTH else scale_legend("−", "+", signed=True)
        title = f"{self.head_name} · attention of {self.name_at(-1)}"
        return Picture(title, rows, more(shown, len(vectors)), self._finding(), legend, self.inside.is_stale)

    def _vector(self, name: str, vector: Floats, names: int, size: int) -> Row:
        row = [Span(name.ljust(names), "mark"), *vector_row(vector, size, float(np.abs(vector).max()))]
        return [*row, Span(f" {size - 1} of {len(vector)} shown", "faint")] if len(vector) > size else row

    def _finding(self) -> tuple[str, str]:
        at, working = self.inside.chosen_key, self.working
        match = "matches the query best" if at == working.weights.argmax() else f"scores {working.scores[at]:.2f}"
        return (
            f"The key of {self.name_at(at)} {match}, so it gets {self.weight_at(at)}.",
            f"{self.name_at(at)} gets {self.weight_at(at)}.",
        )

    def sentences(self) -> str:
        at, working, config = self.inside.chosen_key, self.working, self.path.model.net.config
        kind = config.kind(working.head.layer)
        notes = ["Both are first turned by their positions."] if kind.rotary else []
        if kind.window:
            notes.append(f"This layer sees only the last {kind.window:,} tokens.")
        if config.kv_heads < config.heads:
            notes.append(f"{config.heads // config.kv_heads} heads share these keys.")
        return (
            f"The head makes a query from {self.name_at(-1)}, and a key from every token. {' '.join(notes)} Their "
            f"product says how well they match: {working.products[at]:.1f} for {self.name_at(at)}, or "
            f"{working.scores[at]:.2f} once divided by {self.divisor}. Softmax turns all scores into weights, here "
            f"{self.weight_at(at)}. The tokens' values, mixed by those weights, go into the stream and push some next "
            "tokens."
        )

    def figures(self) -> tuple[str, Rows]:
        working = self.working
        rows = [
            {"position": at, "text": self.path.model.label(token), "product": float(working.products[at])}
            | {"score": float(working.scores[at]), "weight": float(working.weights[at])}
            for at, token in enumerate(self.path.context.tokens)
        ]
        return self._finding()[0], rows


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
        working, at, terms = self.working, self.inside.chosen_key, self._terms
        steps, room = self._steps(), max(height - AROUND_TERMS, 1)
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
        query, key, terms = self.working.query, self.working.keys[self.inside.chosen_key], self._terms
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
