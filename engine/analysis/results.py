"""What `heads`, `lens` and `score` give, for one prompt or as the mean of a set."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats, Ints, Tokens
from ..errors import LabError
from .trace_map import measure_of_set


@dataclass(frozen=True, eq=False)
class HeadMap:
    measure: str  # in words
    target: str
    baseline: float
    ablated: Floats = field(repr=False)  # [layers, H]: the measure with each head off
    direct: Floats = field(repr=False)  # [layers, H]
    each: tuple["HeadMap", ...] = field(default=(), repr=False)  # if this is the mean of a set

    @property
    def change(self) -> Floats:
        return self.ablated - self.baseline

    def spread(self, name: str = "change") -> Floats:
        return _deviation(self.each, name)


@dataclass(frozen=True, eq=False)
class Lens:
    target: str
    after: tuple[str, ...]  # the rows of the arrays: "embed", "L0", "L1", ...
    p_target: Floats = field(repr=False)
    rank_target: Floats = field(repr=False)  # in a set, the median
    measure: Floats = field(repr=False)  # the logit difference if there is a versus, else the log-probability
    top_ids: Ints = field(repr=False)  # [rows, top]. A set has none
    top_p: Floats = field(repr=False)
    each: tuple["Lens", ...] = field(default=(), repr=False)  # if this is the mean of a set

    def spread(self, name: str = "p_target") -> Floats:
        return _deviation(self.each, name)


def _deviation(results: Sequence[object], name: str) -> Floats:
    if len(results) < 2:
        raise LabError("A spread needs a set of two or more prompts.")
    deviation: Floats = np.std([getattr(own, name) for own in results], axis=0, ddof=1)
    return deviation


def _mean(results: Sequence[object], name: str) -> Floats:
    mean: Floats = np.mean([getattr(own, name) for own in results], axis=0)
    return mean


def _target_of_set(results: Sequence[HeadMap | Lens]) -> str:
    return results[0].target if len({own.target for own in results}) == 1 else "each prompt's own"


def mean_head_map(maps: Sequence[HeadMap]) -> HeadMap:
    if len(maps) == 1:
        return maps[0]
    measure = measure_of_set([own.measure for own in maps])
    baseline = float(_mean(maps, "baseline"))
    return HeadMap(measure, _target_of_set(maps), baseline, _mean(maps, "ablated"), _mean(maps, "direct"), tuple(maps))


def mean_lens(lenses: Sequence[Lens]) -> Lens:
    first = lenses[0]
    if len(lenses) == 1:
        return first
    ranks = np.median([own.rank_target for own in lenses], axis=0)
    figures = _mean(lenses, "p_target"), ranks, _mean(lenses, "measure"), first.top_ids[:, :0], first.top_p[:, :0]
    return Lens(_target_of_set(lenses), first.after, *figures, tuple(lenses))


@dataclass(frozen=True, eq=False)
class TextScores:
    """Each array has an entry for every token but the first, which nothing predicts."""

    ids: Tokens
    tokens: tuple[str, ...]
    perplexity: float
    log_p: Floats = field(repr=False)
    rank: Ints = field(repr=False)
    entropy: Floats = field(repr=False)  # in bits
