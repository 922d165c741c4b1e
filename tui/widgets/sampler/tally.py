"""How often each token was drawn, beside its chance."""

from ...drawing.inks import series
from ...drawing.marks import bar_over
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span
from ...state.bench import Bench
from ...text import counted, left, percent
from .pane import BenchPane

FIGURE_WIDTH = 8


class Tally(BenchPane):
    def __init__(self, bench: Bench) -> None:
        super().__init__("tally", bench)

    def wanted_height(self, width: int) -> int:
        return 3 * len(self.passage.ids)

    def _rows_per_token(self, height: int) -> int:
        """Its figures, then its bar, then a gap."""
        count = len(self.passage.ids)
        if height >= 3 * count:
            return 3
        return 2 if height > 2 * min(count, 3) else 1

    def paint(self, width: int, height: int) -> Picture:
        passage, names = self.passage, width - 2 * FIGURE_WIDTH
        each = self._rows_per_token(height)
        rows: list[Row] = [[Span(" " * names + "drawn".rjust(FIGURE_WIDTH) + "chance".rjust(FIGURE_WIDTH), "dim")]]
        for at, token in enumerate(passage.ids):
            count = int(passage.counts[token])
            chance = float(passage.chances[token])
            name = Span(left(passage.names[at], names), series(at))
            figures = [name, Span(f"{count:{FIGURE_WIDTH},}", "bold"), Span(percent(chance).rjust(FIGURE_WIDTH), "dim")]
            drawn = bar_over(count / passage.draws, chance, width - 7, series(at))
            rows += [figures, [*drawn, Span(f" {percent(count / passage.draws)}", "soft")], []][:each]
        gap = f"largest gap {passage.gap * 100:.2f} points", f"off by {passage.gap * 100:.2f} points"
        return Picture(counted(passage.draws, "draw"), rows, f"seed {passage.state.seed}", gap)

    def explanation(self) -> str:
        passage = self.passage
        leader = passage.ids[passage.leader]
        return (
            f"The sampler really drew {counted(passage.draws, 'time')} here. {passage.names[passage.leader]} has a "
            f"chance of {percent(float(passage.chances[leader]))}, and won {int(passage.counts[leader]):,} of them. "
            f"The largest gap between a token's share and its chance is {passage.gap * 100:.2f} percentage points. "
            "It shrinks as the draws grow: 1 to 4 set how many."
        )
