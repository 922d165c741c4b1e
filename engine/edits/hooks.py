"""The hooks that the forward pass calls at each site: to change the values there, or to record them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..transformer.sites import Hook, Values, unchanged
from .resolved import Hidden

Place = tuple[int, str]  # a layer and a kind of site
Texts = Ints | slice  # rows of a batch
ALL_TEXTS = slice(None)


@dataclass(frozen=True, eq=False)
class Change:
    """New values for some positions of a site, or values to add there."""

    place: Place
    index: tuple[int, ...]  # of the head or the neuron, if it is one
    positions: range
    values: Floats  # for each of the positions, or with a first axis of 1 for all of them
    adds: bool = False

    def apply(self, values: Values, texts: Texts, start: int) -> None:
        first = max(self.positions.start, start)
        end = min(self.positions.stop, start + values.shape[1])
        if first < end:
            own = slice(first - self.positions.start, end - self.positions.start)
            new = self.values if len(self.values) == 1 else self.values[own]
            where = (texts, slice(first - start, end - start), *self.index)
            values[where] = values[where] + new if self.adds else new


@dataclass(frozen=True)
class MaskChange:
    """A change to one layer's mask."""

    place: Place
    hidden: Hidden

    def apply(self, mask: Values, texts: Texts, start: int) -> None:
        keys = np.arange(mask.shape[2])
        queries = np.arange(start, start + mask.shape[1])[:, None]
        is_hidden = (keys >= self.hidden.positions.start) & (keys < self.hidden.positions.stop)
        mask[texts] &= ~(is_hidden & (queries > keys) & (queries >= self.hidden.since))


Action = Change | MaskChange


def hook_from(actions: Iterable[Action]) -> Hook:
    return batch_hook_from((action, ALL_TEXTS) for action in actions)


def batch_hook_from(actions: Iterable[tuple[Action, Texts]], batch: int = 1) -> Hook:
    """A hook that carries out each action on its texts of a batch."""
    by_place: dict[Place, list[tuple[Action, Texts]]] = defaultdict(list)
    for action, texts in actions:
        by_place[action.place].append((action, texts))

    def hook(layer: int, start: int, kind: str, values: Values) -> Values:
        if (layer, kind) not in by_place:
            return values
        changed = values.repeat(batch, 0) if len(values) < batch else values.copy()  # texts share the usual mask
        for action, texts in by_place[layer, kind]:
            action.apply(changed, texts, start)
        return changed

    return hook if by_place else unchanged


class Recorder:
    """A hook that keeps the values of the first text at some places, or what `reduce` makes of each pass's."""

    def __init__(self, places: Collection[Place], reduce: Callable[[Floats], Floats] = np.array) -> None:
        self._passes: dict[Place, list[Floats]] = {place: [] for place in places}
        self._reduce = reduce

    def __call__(self, layer: int, start: int, kind: str, values: Values) -> Values:
        if (layer, kind) in self._passes:
            self._passes[layer, kind].append(self._reduce(values[0]))
        return values

    def __getitem__(self, place: Place) -> Floats:
        """[positions, ...]"""
        return np.concatenate(self._passes[place])
