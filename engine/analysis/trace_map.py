"""The result of a trace, for one pair of prompts or as the mean of a set."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..models.model import Model
from ..transformer.sites import HEAD_KINDS, Site
from .cases import Case
from .pairs import Pair
from .patching import Measures, Patching
from .targets import Target

SMALL_GAP = 0.1  # in logits or nats


@dataclass(frozen=True, eq=False)
class TraceMap:
    site: str
    measure: str  # in words
    clean: float
    corrupt: float
    tokens: tuple[str, ...]  # of the clean prompt; in a set, of the longest
    partners: tuple[str | None, ...]  # for each, the corrupt prompt's token, if it has one there
    shift: Floats = field(repr=False)  # the change that each patch makes in the measure
    case: Case = field(repr=False)
    pair: Pair = field(repr=False)
    target: Target = field(repr=False)
    spread: Floats | None = field(default=None, repr=False)  # in a set: the standard deviation of the effect
    each: tuple["TraceMap", ...] = field(default=(), repr=False)  # in a set: each prompt's own map

    @cached_property
    def effect(self) -> Floats:
        """[layers, positions] or [layers, H]. NaN where a position has no partner."""
        return self.shift / (self.clean - self.corrupt or np.nan) + 0.0  # adding 0 turns −0 into 0

    @property
    def is_by_head(self) -> bool:
        return self.site in HEAD_KINDS

    @property
    def remark(self) -> str:
        if (gap := abs(self.clean - self.corrupt)) < SMALL_GAP:
            return f"The two prompts differ by only {gap:.2g} in the measure, so shares of that mean little."
        if not self.is_by_head and len({len(own.tokens) for own in self.each}) > 1:
            return "The prompts differ in length, so their positions are lined up from the end."
        return ""

    def site_at(self, layer: int, column: int) -> Site:
        if self.is_by_head:
            return Site(layer, self.site, column)
        return Site(layer, self.site, None, range(column, column + 1))

    def strongest_cells(self, count: int) -> list[tuple[int, int]]:
        """Layers and columns, by the size of the effect, whatever its sign. Sizes within rounding count as equal."""
        order = np.argsort(-np.abs(self.effect).round(5), axis=None, kind="stable")[:count]
        return [divmod(int(at), self.effect.shape[1]) for at in order if abs(self.effect.flat[at]) > 0]

    def strongest(self, count: int = 10) -> dict[str, float]:
        return {str(self.site_at(*cell)): float(self.effect[cell]) for cell in self.strongest_cells(count)}


def map_of(model: Model, case: Case, pair: Pair, patching: Patching, samples: Sequence[Measures]) -> TraceMap:
    """Several samples are those of a subject's noise."""
    clean, corrupt = np.mean([(sample.clean, sample.corrupt) for sample in samples], axis=0).tolist()
    shifts = [sample.patched - (sample.clean if patching.noising else sample.corrupt) for sample in samples]
    partners = (pair.partners.get(position) for position in range(len(pair.clean)))
    return TraceMap(
        patching.kind,
        patching.target.in_words(model),
        clean,
        corrupt,
        tuple(map(model.label, pair.clean)),
        tuple(None if at is None else model.label(pair.corrupt[at]) for at in partners),
        np.mean(shifts, axis=0),
        case,
        pair,
        patching.target,
    )


def mean_map(maps: Sequence[TraceMap]) -> TraceMap:
    """Measures are averaged before they are normalised, so that a pair that hardly differs cannot swamp the rest.

    Positions are lined up from the end. Where a prompt has none, its shift counts as 0.
    """
    if len(maps) == 1:
        return maps[0]
    longest = max(maps, key=lambda own: len(own.tokens))
    shifts = np.full((len(maps), *longest.shift.shape), np.nan)
    for row, own in zip(shifts, maps, strict=True):
        row[:, -own.shift.shape[1] :] = own.shift
    nowhere = np.isnan(shifts).all(0)
    shifts = np.nan_to_num(shifts)
    clean, corrupt = np.mean([(own.clean, own.corrupt) for own in maps], axis=0).tolist()
    return replace(
        longest,
        measure=measure_of_set([own.measure for own in maps]),
        clean=clean,
        corrupt=corrupt,
        shift=np.where(nowhere, np.nan, shifts.mean(0)),
        spread=np.where(nowhere, np.nan, shifts.std(0, ddof=1) / (abs(clean - corrupt) or np.nan)),
        each=tuple(maps),
    )


def measure_of_set(measures: Sequence[str]) -> str:
    if len(set(measures)) == 1:
        return f"mean {measures[0]}"
    kinds = {"logit difference" if measure.startswith("logit") else "log-probability" for measure in measures}
    return f"mean {' or '.join(sorted(kinds))} of each prompt's target"
