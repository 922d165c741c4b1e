"""Several texts that go on from the same past, which is stored only once."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats
from .kv_cache import KVCache, Stored


class Past:
    """The keys and values of one text, with room after them."""

    def __init__(self, cache: KVCache, length: int, room: int) -> None:
        self.length = length
        self._layers: dict[int, tuple[Floats, Floats]] = {}
        for layer, stored in cache.layers.items():
            _, groups, size, _ = stored.keys.shape
            keys = np.empty((1, groups, size, length + room), np.float32)
            values = np.empty((1, groups, length + room, size), np.float32)
            keys[..., :length] = stored.keys[:1, ..., :length]
            values[:, :, :length] = stored.values[:1, :, :length]
            self._layers[layer] = keys, values

    def followed_by(self, layer: int, own_keys: Floats, own_values: Floats) -> tuple[Floats, Floats]:
        """With one text's own keys [G, D, T] and values [G, T, D] after it. They stay there until the next call."""
        keys, values = self._layers[layer]
        own = slice(self.length, self.length + own_values.shape[1])
        keys[0, ..., own], values[0, :, own] = own_keys, own_values
        return keys, values


class Forks(KVCache):
    """It holds only each text's own positions. For attention, the texts take turns behind the past."""

    def __init__(self, past: Past, room: int) -> None:
        super().__init__(room)
        self.past = past

    def store(self, layer: int, start: int, q: Floats, k: Floats, v: Floats) -> Iterator[tuple[slice, Stored]]:
        end = start - self.past.length + q.shape[1]
        [(_, (queries, keys, values))] = super().store(layer, start - self.past.length, q, k, v)
        for text in range(len(q)):
            whole = self.past.followed_by(layer, keys[text, ..., :end], values[text, :, :end])
            yield slice(text, text + 1), Stored(queries[text : text + 1], *whole)

    @classmethod
    def gathered(cls, past: Past, texts: Sequence[tuple["Forks", int]], length: int) -> "Forks":
        """A batch out of earlier ones. Each text has so many positions of its own, and gets room for one more."""
        forks = cls(past, length + 1)
        for layer, (queries, keys, _) in texts[0][0].layers.items():
            _, heads, _, size = queries.shape
            forks.grow(layer, 0, (len(texts), 1, heads, size), keys.shape[1])
            for row, (source, text) in enumerate(texts):
                forks.layers[layer].keys[row, ..., :length] = source.layers[layer].keys[text, ..., :length]
                forks.layers[layer].values[row, :, :length] = source.layers[layer].values[text, :, :length]
        return forks

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(array.nbytes for stored in self.layers.values() for array in stored)
