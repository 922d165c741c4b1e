"""Small pictures of numbers: bars, columns, heat map cells and sliders."""

from bisect import bisect
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, pairwise

from ..text import bar, percent
from .inks import LEVELS
from .rows import Row, Span

COLUMNS = " ▁▂▃▄▅▆▇█"
CELL_STEPS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75)  # most weights are small, so the steps are close together there
HATCHING = "··░░▒▒▓█"  # for each level
NEGATIVE_HATCHING = "··−−==≡≡"


def spaced_bar(fraction: float, width: int) -> str:
    """A bar that leaves a gap to the one above it. Under one cell it is a sliver, so that little differs from none."""
    cells = min(fraction, 1) * width
    return bar(fraction, width) if cells < 0.9 else ("▇" * round(cells)).ljust(width)


def bar_over(fraction: float, ghost: float, width: int, ink: str) -> Row:
    """A bar, and as a thin line the length that another figure would give it."""
    solid = spaced_bar(fraction, width).rstrip()
    return [Span(solid, ink), Span("▁" * (round(min(ghost, 1) * width) - len(solid)), "faint")]


def column(fraction: float, height: int) -> str:
    """A column's glyphs from the top down. Even 0 leaves a floor, and even 1 a gap to the strip above."""
    return _column(1 + round(min(fraction, 1) * (height * 8 - 2)), height)


@cache
def _column(eighths: int, height: int) -> str:
    return "".join(COLUMNS[max(0, min(eighths - 8 * row, 8))] for row in reversed(range(height)))


def cell(fraction: float, width: int, signed: bool = False) -> Span:
    """Of a heat map, for a fraction up to 1. Below 0 it has other glyphs, so that the sign shows without colour."""
    level = bisect(CELL_STEPS, abs(fraction))
    if level < 2:
        return Span("·".center(width) if width > 4 else "·".ljust(width), f"cell{level}")
    if fraction < 0:
        return Span(NEGATIVE_HATCHING[level].center(width), f"minus{level}")
    return Span(HATCHING[level] * width, f"{'plus' if signed else 'cell'}{level}")


def figure_cell(fraction: float, text: str, width: int, signed: bool = False) -> Span:
    """The same, with a figure in it."""
    ink = cell(fraction, width, signed).ink
    return Span(text.center(width)[:width], f"{ink} figure-{ink}")


def weight_legend() -> Row:
    """For cells from 0 to 100%."""
    steps = [(cell(step, 2), Span(f" {percent(step).replace('.0', '')}  ", "dim")) for step in CELL_STEPS[1:]]
    return [Span("from ", "dim"), *(span for pair in steps for span in pair)]


def scale_legend(low: str, high: str, signed: bool = False) -> Row:
    fractions = [0, *CELL_STEPS[1:]]
    if signed:
        fractions = [*(-step for step in CELL_STEPS[:0:-2]), 0, *CELL_STEPS[2::2]]
    return [Span(f"{low} ", "dim"), *(cell(each, 1, signed) for each in fractions), Span(f" {high}", "dim")]


def column_legend(low: str, high: str, ink: Callable[[float], str]) -> Row:
    fractions = [step / (LEVELS - 1) for step in (0, 2, 4, 7)]
    return [Span(f"{low} ", "dim"), *(Span(column(each, 1), ink(each)) for each in fractions), Span(f" {high}", "dim")]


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


def layer_ruler(layers: range, cell_width: int) -> str:
    """The heading of a map with a column for each layer. Over narrow columns, only some get their number."""
    every = {1: 5, 2: 2}.get(cell_width, 1)
    return "L" + "".join(str(layer).ljust(cell_width * every) for layer in layers[::every]).rstrip()
