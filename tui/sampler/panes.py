"""The bench's panes: the stages, the curve against temperature, and the tally of draws."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...engine.arrays import Floats, Ints, softmax
from ...engine.sampling.bench import halfway_temperature, temperature_curves
from ...engine.sampling.chain import SamplingState, Trace, many_draws
from ...engine.sampling.ranking import ranked
from ...engine.sampling.settings import ORDERS, PRESETS, Sampler
from ..drawing.chart import Curve, chart, plot_width
from ..drawing.frames import Pane
from ..drawing.inks import SERIES, series
from ..drawing.marks import bar_over, divide
from ..drawing.rows import Row, Span, wrap
from ..knobs import chain_text
from ..text import left, percent, right

FILLS = "█▓▒░▓▒"  # so that neighbours differ without colour


@dataclass(frozen=True, eq=False)
class Bench:
    trace: Trace
    sampler: Sampler
    state: SamplingState
    draws: int
    ids: list[int]  # the tokens on show
    names: list[str]
    source: str

    @cached_property
    def stages(self) -> dict[str, Floats]:
        return {name: softmax(logits) for name, logits in self.trace.stages.items()}

    @cached_property
    def _drawn(self) -> tuple[Floats, Ints]:
        return many_draws(self.trace.logits, self.sampler, self.state, self.draws)

    @property
    def chances(self) -> Floats:
        return self._drawn[0]

    @property
    def counts(self) -> Ints:
        return self._drawn[1]

    @cached_property
    def gap(self) -> float:
        """The largest distance between a token's share of the draws and its probability."""
        return float(np.abs(self.counts / self.draws - self.chances).max())


def shown_ids(logits: Floats) -> list[int]:
    """A few typed scores keep their order; of many, the likeliest are shown."""
    return list(range(len(logits))) if len(logits) <= 4 else [int(i) for i in ranked(logits, SERIES)]


def _stacked(bench: Bench, probabilities: Floats, count: int, width: int) -> Row:
    sizes = divide([float(probabilities[i]) for i in bench.ids[:count]], width)
    parts = [Span(FILLS[at] * size, series(at)) for at, size in enumerate(sizes)]
    return [*parts, Span("·" * (width - sum(sizes)), "faint")]


def stages_pane(bench: Bench, width: int, height: int) -> Pane:
    size = 7 if width < 70 else 10
    count = min(len(bench.ids), (width - 20) // size)
    ids, room = bench.ids[:count], width - 13 - size * count
    rows: list[Row] = [
        [Span(" " * 11), *(Span(right(bench.names[at], size), f"{series(at)} bold") for at in range(count))],
        [Span("logit      ", "dim"), *(Span(f" {bench.trace.logits[i]:.5g}".rjust(size), "dim") for i in ids)],
    ]
    names = list(bench.stages)
    if height >= len(names) + len(ORDERS["transformers"]) + 1:  # there is room to show the idle stages too
        order = ["greedy" if n == "temperature" and "greedy" in names else n for n in ORDERS[bench.sampler.order]]
        names = [name for name in names if name not in order] + order
    for name in names[-(height - 2) :]:
        row = [Span(left("softmax" if name == "model" else name, 11), "" if name in bench.stages else "faint")]
        if name in bench.stages:
            p, logits = bench.stages[name], bench.trace.stages[name]
            ink = "bold" if logits is bench.trace.final_logits else "soft"
            row += [
                Span("cut".rjust(size), "faint") if logits[i] == -np.inf else Span(f"{p[i]:{size}.3f}", ink)
                for i in ids
            ]
            row += [Span("  "), *_stacked(bench, p, count, room)]
        else:
            row.append(Span("off".rjust(size), "faint"))
        rows.append(row)
    others = len(bench.trace.logits) - count
    status = bench.source + (f" · {others:,} more" if others else "")
    return Pane("Stages", rows, status, chain_text(bench.sampler))


@dataclass(frozen=True, eq=False)
class Curves:
    temperatures: Floats
    probabilities: Floats  # [tokens on show, temperatures]
    halfway: float | None


def curves_of(logits: Floats, ids: list[int], width: int) -> Curves:
    halfway = halfway_temperature(logits)
    hottest = next((limit for limit in (3, 6, 12, 30) if (halfway or 0) < 0.85 * limit), 6)
    temperatures = np.linspace(0, hottest, plot_width(width)).clip(min=1e-6)
    return Curves(temperatures, temperature_curves(logits, np.array(ids), temperatures), halfway)


def curve_pane(bench: Bench, curves: Curves | None, width: int, height: int) -> Pane:
    title = "Probability by temperature"
    if curves is None:
        return Pane(title, [[Span("working…", "dim")]])
    hottest, last = float(curves.temperatures[-1]), len(curves.temperatures) - 1
    lines = [Curve(row.tolist(), series(at)) for at, row in enumerate(curves.probabilities)][::-1]
    ticks = {round(last * part / 6): f"{hottest * part / 6:g}" for part in range(7)}
    now, leader = bench.sampler.temperature, bench.names[bench.ids.index(int(bench.trace.logits.argmax()))]
    marker = round(now / hottest * last) if now <= hottest else None
    point = (round(curves.halfway / hottest * last), 0.5) if curves.halfway and curves.halfway <= hottest else None
    rows = chart(lines, width, height, 1, "{:.0%}", ticks, marker, point)
    readout = f"{leader} never passes one half, at any temperature."
    if curves.halfway:
        readout = f"● {leader} falls to one half at {curves.halfway:.2f}."
    return Pane(title, rows, [Span("┊", "mark"), Span(f" now {now:g}", "dim")], readout)


def tally_pane(bench: Bench, width: int, height: int) -> Pane:
    final, name = bench.chances, 8 if width < 40 else 12
    each = 3 if height >= 3 * len(bench.ids) else 2 if height > 2 * min(len(bench.ids), 3) else 1
    rows: list[Row] = [[Span(" " * name + f"{'drawn':>8}{'chance':>8}", "dim")]]
    for at, token in enumerate(bench.ids[: (height - 1 + (each == 3)) // each]):
        count, p = int(bench.counts[token]), float(final[token])
        rows.append(
            [
                Span(left(bench.names[at], name), series(at)),
                Span(f"{count:8,}", "bold"),
                Span(f"{percent(p):>8}", "dim"),
            ]
        )
        drawn = bar_over(count / bench.draws, p, width - 7, series(at))
        rows += [[*drawn, Span(f" {percent(count / bench.draws)}", "soft")], []][: each - 1]
    draws = f"{bench.draws:,} draw{'s' * (bench.draws > 1)}"
    return Pane(draws, rows, f"seed {bench.state.seed}", f"largest gap {bench.gap * 100:.2f} pts")


def presets_pane(sampler: Sampler, width: int, height: int) -> Pane:
    rows: list[Row] = []
    for name, preset in PRESETS.items():
        ink = "mark bold" if preset.sampler == sampler else "accent"
        rows.append([Span(name.ljust(12), ink), Span(f"for {preset.job}"), Span(f"   {preset.sampler}", "faint")])
        rows += [[Span(" " * 12), *row] for row in wrap(preset.reason, width - 12, "dim")]
    return Pane("Presets", rows, readout="y chooses one.")
