"""From text to token to id, and on to the embedding with its position."""

import math

from ....engine.arrays import Floats
from ...drawing.marks import spaced_bar
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, beside, exactly, fit
from ...drawing.vectors import NUMBER_WIDTH, numbers
from ...reports.report import Rows
from ...state.inside import Inside
from ...text import left, quoted, token_text
from .pane import InsidePane

LABEL_WIDTH, NEIGHBOUR_WIDTH = 3, 38
MOST_LINES = 4  # for each vector


class Embedding(InsidePane):
    def __init__(self, inside: Inside) -> None:
        super().__init__("embedding", inside)

    def _vectors(self) -> list[tuple[str, str, Floats]]:
        """Each with its sign and its name."""
        path = self.path
        vectors = [(" ", "token", path.token_embedding)]
        if path.position_embedding is not None:
            vectors += [("+", "position", path.position_embedding), ("=", "stream", path.parts[0].stream)]
        return vectors

    def picture_of(self, width: int, height: int) -> Picture:
        path = self.path
        position = len(self.path.context.tokens) - 1
        vectors = self._vectors()
        across = (width - LABEL_WIDTH) // NUMBER_WIDTH // 4 * 4 or 1
        lines = max(min((height - 2) // len(vectors), MOST_LINES, math.ceil(len(path.embedding) / across)), 1)
        count = min(across * lines, len(path.embedding))
        where = "positions are rotary: they act in attention"
        if path.position_embedding is not None:
            where = f"plus that of position {position} (+)"
        rows = [
            [Span(self.name_at(-1), "mark bold"), Span(f" → id {path.context.tokens[-1]} → its vector, {where}", "dim")]
        ]
        for sign, _, vector in vectors:
            for first in range(0, count, across):
                label = Span(("" if first else sign).ljust(LABEL_WIDTH), "bold")
                rows.append([label, *numbers(vector[first : min(first + across, count)])])
            if height > 20:
                rows.append([])
        rows += self._neighbour_rows(width, height - len(rows))
        size = len(path.embedding)
        status = f"{size} numbers" if count == size else f"the first {count} of {size:,} numbers"
        return Picture("Embedding", rows, status, self._finding, stale=self.inside.is_stale)

    def _neighbour_rows(self, width: int, height: int) -> list[Row]:
        named = [(token_text(self.path.model.label(token)), cosine) for token, cosine in self.path.neighbours]
        if height < 5:
            return [[Span("nearest: ", "dim"), Span("  ".join(f"{name} {cosine:.2f}" for name, cosine in named[:6]))]]
        entries = [
            [Span(left(name, 13)), Span(f"{cosine:5.2f} ", "soft"), Span(spaced_bar(cosine, 17), "accent")]
            for name, cosine in named
        ]
        count = max(width // NEIGHBOUR_WIDTH, 1)
        tall = min(height - 1, math.ceil(len(entries) / min(count, 2)))
        columns = [
            [fit(row, NEIGHBOUR_WIDTH) for row in exactly(entries[tall * index :], tall)] for index in range(count)
        ]
        return [[Span("the tokens with the nearest vectors, by cosine", "dim")], *beside(*columns)]

    @property
    def _finding(self) -> str:
        if not self.path.neighbours:
            return ""
        token, cosine = self.path.neighbours[0]
        return f"Its nearest token is {quoted(self.path.model.label(token))}, at {cosine:.2f}."

    def sentences(self) -> str:
        path = self.path
        position = "The position's own vector is added, so that order counts."
        if path.position_embedding is None:
            position = "This model adds no position here: it turns each query and key by an angle instead."
        return (
            f"A model computes with numbers. {self.name_at(-1)} has the id {path.context.tokens[-1]}, which picks a "
            f"row of {len(path.embedding):,} learnt numbers: its embedding. {position} Tokens that are used alike get "
            f"similar rows; a cosine of 1 is the same direction. {self._finding}"
        )

    def figures(self) -> tuple[str, Rows]:
        vectors = self._vectors()
        channels = range(len(self.path.embedding))
        rows = [{"channel": at} | {name: float(vector[at]) for _, name, vector in vectors} for at in channels]
        return self._finding, rows
