"""Small pictures of numbers: columns, shades, sliders and divided bars."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, pairwise

from ..text import bar
from .rows import Row, Span

COLUMNS = " ▁▂▃▄▅▆▇█"
SHADES = "·░▒▓█"
SHADE_STEPS = (0.03, 0.1, 0.2, 0.4)  # most weights are small, so the steps are close together there


def column(fraction: float, height: int) -> str:
    """A column's glyphs from the top down. Even 0 leaves a floor, and even 1 a gap to the strip above."""
    eighths = 1 + round(min(fraction, 1) * (height * 8 - 2))
    return "".join(COLUMNS[max(0, min(eighths - 8 * row, 8))] for row in reversed(range(height)))


def shade(fraction: float) -> str:
    return SHADES[bisect(SHADE_STEPS, fraction)]


def bar_over(fraction: float, ghost: float, width: int, ink: str) -> Row:
    """A bar, and faintly the length that another figure would give it."""
    solid = bar(fraction, width).rstrip()
    return [Span(solid, ink), Span("░" * (round(min(ghost, 1) * width) - len(solid)), "faint")]


def slider(fraction: float, width: int, ink: str) -> Row:
    at = round(fraction * (width - 1))
    return [Span("━" * at + "●", ink), Span("─" * (width - 1 - at), "line")]


def progress(fraction: float, width: int) -> Row:
    done = round(min(fraction, 1) * width)
    return [Span("━" * done, "accent"), Span("─" * (width - done), "line"), Span(f" {fraction:4.0%}", "dim")]


def divide(shares: Sequence[float], width: int) -> list[int]:
    """Whole cells for each share of a line, without rounding errors that add up."""
    edges = [0, *(min(round(total * width), width) for total in accumulate(shares))]
    return [end - start for start, end in pairwise(edges)]
