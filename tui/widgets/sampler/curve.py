"""How the probabilities change with the temperature alone."""

import numpy as np

from ...drawing.chart import HATCHING, Chart
from ...drawing.picture import Picture
from ...drawing.rows import Span
from ...reports.report import Report
from ...state.bench import Bench
from .pane import BenchPane

TITLE = "Probability by temperature"
TICKS = 6


class TemperatureCurve(BenchPane):
    def __init__(self, bench: Bench) -> None:
        super().__init__("curve", bench)

    def paint(self, width: int, height: int) -> Picture:
        if not (curves := self.bench.curves):
            return Picture(TITLE, [[Span("working…", "dim")]])
        hottest = float(curves.temperatures[-1])
        now = self.passage.sampler.temperature
        # The leader lies lowest, so that its edge can be read against the axis.
        order = np.argsort(-self.passage.trace.logits[self.passage.ids], kind="stable").tolist()
        chart = Chart(width, height, hottest, 1, self.has_solid_colours)
        chart.fill({at: np.interp(chart.xs, curves.temperatures, curves.probabilities[at]) for at in order})
        chart.rule_down(now, "mark")
        if curves.halfway and curves.halfway <= hottest:
            chart.write(curves.halfway, 0.5, "●", "bold")
        key = []
        for at in order:
            key += [
                Span("■" if self.has_solid_colours else HATCHING[at], f"area{at}"),
                Span(f" {self.passage.names[at]} ", "dim"),
            ]
        ticks = {hottest * part / TICKS: f"{hottest * part / TICKS:g}" for part in range(TICKS + 1)}
        rows = chart.rows("temperature", ticks, [Span("odds ", "dim"), *key], {0: "0%", 0.5: "50%", 1: "100%"})
        return Picture(TITLE, rows, [Span("│", "mark"), Span(f" now {now:g}", "dim")], self._finding)

    @property
    def _finding(self) -> str:
        if not (curves := self.bench.curves):
            return ""
        leader = self.passage.names[self.passage.leader]
        if curves.halfway:
            return f"● {leader} has 50% at temperature {curves.halfway:.2f}."
        if curves.probabilities[self.passage.leader, 0] > 0.5:
            return f"{leader} never falls to one half."
        return f"{leader} never passes one half: it is tied."

    def explanation(self) -> str:
        return (
            "Each band is one token, and its thickness is that token's probability at each temperature, before any "
            "cut. At 0 the leader has everything. Towards the right the odds even out, but their order never changes. "
            f"The upright line is the present temperature, {self.passage.sampler.temperature:g}. "
            + self._finding.removeprefix("● ")
        )

    def report(self) -> Report | None:
        if not (curves := self.bench.curves):
            return None
        rows: list[dict[str, object]] = [
            {"temperature": round(temperature, 5)}
            | {f"p {name}": p for name, p in zip(self.passage.names, column, strict=True)}
            for temperature, column in zip(curves.temperatures.tolist(), curves.probabilities.T.tolist(), strict=True)
        ]
        return self.reporting(TITLE, self._finding.removeprefix("● "), rows)
