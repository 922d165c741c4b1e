"""Curves on axes, in box-drawing characters, which every font has."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from .marks import column
from .rows import Row, Span, clamp

AXIS_WIDTH = 5


@dataclass(frozen=True)
class Curve:
    values: Sequence[float]  # one for each column; it may stop short
    ink: str
    dashed: bool = False
    filled: bool = False  # as an area, which shows eight times finer steps than a line


def plot_width(width: int) -> int:
    return width - AXIS_WIDTH


def chart(
    curves: Sequence[Curve],
    width: int,
    height: int,
    top: float,
    form: str,
    ticks: dict[int, str],
    marker: int | None = None,
    point: tuple[int, float] | None = None,
) -> list[Row]:
    """The y axis runs from 0 to `top`. `ticks` labels columns, and `marker` rules one. Later curves lie on top."""
    columns, lines = plot_width(width), max(height - 2, 2)
    grid = [[(" ", "")] * columns for _ in range(lines)]

    def level(value: float) -> int:
        return clamp(int(value / top * lines), 0, lines - 1)

    for curve in curves:
        if curve.filled:
            for x, value in enumerate(curve.values[:columns]):
                for y, glyph in enumerate(column(value / top, lines)[::-1].rstrip()):
                    grid[y][x] = (glyph, curve.ink)
            continue
        levels = [level(value) for value in curve.values[:columns]]
        for x, (before, now) in enumerate(zip(levels[:1] + levels, levels, strict=False)):
            for y in range(min(before, now), max(before, now)):
                grid[y][x] = ("│", curve.ink)
            grid[before][x] = ("╮" if now < before else "╯", curve.ink)
            flat = "╌" if curve.dashed else "─"
            grid[now][x] = (flat if now == before else "╰" if now < before else "╭", curve.ink)
    if marker is not None and 0 <= marker < columns:
        for line in grid:
            line[marker] = ("┊" if line[marker][0] == " " else line[marker][0], "mark")
    if point:
        grid[level(point[1])][clamp(point[0], 0, columns - 1)] = ("●", "bold")
    rows: list[Row] = []
    for y in reversed(range(lines)):
        labelled = y in (0, lines - 1, (lines - 1) / 2)
        label = form.format(top * y / (lines - 1)) if labelled else ""
        runs = [Span("".join(glyph for glyph, _ in run), ink) for ink, run in groupby(grid[y], lambda cell: cell[1])]
        rows.append([Span(label.rjust(AXIS_WIDTH - 1), "dim"), Span("┤" if labelled else "│", "line"), *runs])
    axis, labels = "".join("┬" if x in ticks else "─" for x in range(columns)), ""
    for x, label in sorted(ticks.items()):
        start = min(AXIS_WIDTH + x - (len(label) - 1) // 2, width - len(label))
        labels = labels.ljust(start) + label if start > len(labels) else labels
    return [*rows, [Span(" " * (AXIS_WIDTH - 1) + "╰" + axis, "line")], [Span(labels, "dim")]]
