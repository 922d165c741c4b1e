"""One number for a row of attention, so that a whole answer fits in a strip."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, entropy
from ..models.focus import Focus, share


def counted(rows: Floats, focus: Focus) -> Floats:
    """Without the first token if the focus leaves it out: real models park idle attention there."""
    return rows[..., 1:] if focus.skips_first and rows.shape[-1] > 1 else rows


def strongest(rows: Floats, focus: Focus) -> Floats:
    largest: Floats = counted(rows, focus).max(-1)
    return largest


def looks_at(row: Floats, focus: Focus) -> int:
    """The position that one row weighs most."""
    rest = counted(row, focus)
    return int(rest.argmax()) + len(row) - len(rest)


def _renormalised(rows: Floats, focus: Focus) -> Floats:
    rest = counted(rows, focus)
    result: Floats = rest / np.maximum(rest.sum(-1, keepdims=True), 1e-30)
    return result


def bits(rows: Floats, focus: Focus) -> Floats:
    return entropy(_renormalised(rows, focus)) / math.log(2)


def distance(rows: Floats, focus: Focus) -> Floats:
    rest = _renormalised(rows, focus)
    mean: Floats = np.vecdot(rest, np.arange(rest.shape[-1] - 1, -1, -1, dtype=rest.dtype))
    return mean


@dataclass(frozen=True)
class Measure:
    title: str  # {focus} and {unit} are filled in, here and in the sentence
    of: Callable[[Floats, Focus], Floats]  # rows [..., S] to values [...]
    ceiling: Callable[[int], float]  # the largest value possible over so many positions
    form: str
    sentence: str


MEASURES = {
    "share": Measure("share on {focus}", share, lambda _: 1, "{:.0%}", "gave {value} of its attention to {focus}"),
    "strongest": Measure("strongest weight", strongest, lambda _: 1, "{:.0%}", "gave one {unit} {value}"),
    "entropy": Measure(
        "entropy",
        bits,
        lambda seen: math.log2(max(seen, 2)),
        "{:.1f}",
        "spread its attention over {value} bits",
    ),
    "distance": Measure(
        "distance looked back",
        distance,
        lambda seen: max(seen - 1, 1),
        "{:.1f}",
        "looked {value} {unit}s back",
    ),
}
