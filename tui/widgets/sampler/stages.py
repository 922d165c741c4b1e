"""The bench's logits at every stage of the sampler."""

import numpy as np

from ....engine.arrays import Floats
from ....engine.sampling.settings import ORDERS
from ...drawing.chart import HATCHING
from ...drawing.inks import series
from ...drawing.marks import divide
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span
from ...reports.report import Report
from ...state.bench import Bench
from ...text import left, percent, right
from ...wording import chain_text
from .pane import BenchPane

NAME_WIDTH, LEAST_BAR = 11, 9


class Stages(BenchPane):
    def __init__(self, bench: Bench) -> None:
        super().__init__("stages", bench)

    def _stage_names(self, with_idle: bool) -> list[str]:
        names = list(self.passage.stages)
        if not with_idle:
            return names
        order = list(ORDERS[self.passage.sampler.order])
        if "greedy" in names:
            order[order.index("temperature")] = "greedy"
        return [name for name in names if name not in order] + order

    def wanted_height(self, width: int) -> int:
        return len(self._stage_names(with_idle=self.screen.has_class("roomy"))) + 2

    def paint(self, width: int, height: int) -> Picture:
        passage = self.passage
        size = 7 if width < 70 else 10
        all_fit = NAME_WIDTH + size * len(passage.ids) <= width  # then the bar gives way to them
        ids = passage.ids if all_fit else passage.ids[: (width - NAME_WIDTH - LEAST_BAR) // size]
        names = [Span(right(name, size), f"{series(at)} bold") for at, name in enumerate(passage.names[: len(ids)])]
        logits = [Span(f" {passage.trace.logits[token]:.5g}".rjust(size), "dim") for token in ids]
        rows = [[Span(" " * NAME_WIDTH), *names], [Span("logit".ljust(NAME_WIDTH), "dim"), *logits]]
        stages = self._stage_names(with_idle=height >= len(self._stage_names(with_idle=True)) + 2)
        rows += [self._row(stage, ids, size, width) for stage in stages[len(rows) - height :]]
        status = "the Lab's step" if self.bench.follows_lab else "typed"
        if others := len(passage.trace.logits) - len(ids):
            status += f" · {others:,} more"
        return Picture("Stages", rows, status, chain_text(passage.sampler))

    def _row(self, stage: str, ids: list[int], size: int, width: int) -> Row:
        if stage not in self.passage.stages:
            return [Span(left(stage, NAME_WIDTH), "faint"), Span("off".rjust(size), "faint")]
        probabilities = self.passage.stages[stage]
        logits = self.passage.trace.stages[stage]
        ink = "bold" if logits is self.passage.trace.final_logits else "soft"
        row = [Span(left(_title_of(stage), NAME_WIDTH))]
        for token in ids:
            is_cut = logits[token] == -np.inf
            row.append(Span("cut".rjust(size), "faint") if is_cut else Span(f"{probabilities[token]:{size}.3f}", ink))
        room = width - NAME_WIDTH - size * len(ids) - 2
        return [*row, Span("  "), *self._stacked(probabilities[ids], room)] if room > 3 else row

    def _stacked(self, probabilities: Floats, width: int) -> Row:
        sizes = divide(probabilities.tolist(), width)
        glyphs = "▇" * len(sizes) if self.has_solid_colours else HATCHING
        parts = [Span(glyphs[at] * size, series(at)) for at, size in enumerate(sizes)]
        return [*parts, Span("·" * (width - sum(sizes)), "faint")]

    @property
    def _finding(self) -> str:
        passage = self.passage
        leader = passage.ids[passage.leader]
        name = passage.names[passage.leader]
        before, after = (percent(float(p[leader])) for p in (passage.trace.p_model, passage.trace.p_final))
        return f"Softmax gives {name} {before}, and after the last stage it has {after}."

    def explanation(self) -> str:
        return (
            "The top row holds the logits, a model's raw scores; e types your own. Softmax turns them into "
            "probabilities that add up to 1. Each row below is one stage of the sampler, which reshapes them or cuts "
            f"some out. {self._finding} The bar at the right shows the same figures, in the names' colours."
        )

    def report(self) -> Report:
        passage, bench = self.passage, self.bench
        names = dict(
            zip(passage.ids, passage.names, strict=True) if bench.follows_lab else enumerate(bench.scores.labels)
        )
        rows = []
        for token, name in names.items():
            logit = float(passage.trace.logits[token])
            row: dict[str, object] = {"token": name, "logit": logit if logit > -np.inf else None}
            row |= {f"p after {_title_of(stage)}": float(p[token]) for stage, p in passage.stages.items()}
            rows.append(row | {"draws": int(passage.counts[token])})
        return self.reporting("The sampler's stages", self._finding, rows)


def _title_of(stage: str) -> str:
    return "softmax" if stage == "model" else stage
