"""One head's weights, a key at a time."""

from functools import partial

import numpy as np

from ....engine.analysis.token_path import HeadWorking
from ....engine.arrays import Floats
from ...bindings import pane_bindings
from ...drawing.inks import heat
from ...drawing.marks import scale_legend, spaced_bar
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, choice, clamp, window
from ...drawing.vectors import NUMBER_WIDTH, vector_row
from ...reports.report import Rows
from ...state.inside import Inside
from ...text import left, percent
from ...wording import pushed_tokens
from .pane import InsidePane

FIGURES_WIDTH = 21  # for the product, the score and the weight
OTHER_ROWS = 5  # the query, the heading, the mask, the mixed values and their pushes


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
        size = len(self.working.query)
        divisor = 1 / self.working.scale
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
        size = len(self.working.query)
        names = 8 if self.path.model.writes_characters else 13
        room = width - names - FIGURES_WIDTH
        if size * NUMBER_WIDTH <= room - 8:
            return names, size * NUMBER_WIDTH
        return names, 2 * size if 2 * size <= room - 8 else min(size, room - 4)

    def picture_of(self, width: int, height: int) -> Picture:
        working, chosen = self.working, self.inside.chosen_key
        names, size = self._widths(width)
        what, vectors = ("value", working.values) if self.inside.shows_values else ("key", working.keys)
        shown = window(len(vectors), height - OTHER_ROWS, chosen)
        scale = float(np.abs(vectors).max())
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
        at = self.inside.chosen_key
        working = self.working
        config = self.path.model.net.config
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
