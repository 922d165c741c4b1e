"""The key-value cache: what earlier positions computed, so that a new token costs one position."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats

LEAST_ROOM = 16


class Stored(NamedTuple):
    queries: Floats  # [B, H, S, D]. With these any row of attention can be had again, in linear memory
    keys: Floats  # [B, G, D, S]: transposed, ready to be multiplied by
    values: Floats  # [B, G, S, D]


class KVCache:
    def __init__(self, room: int = 0) -> None:
        self.room = room  # the positions that are expected. Past them it grows
        self.layers: dict[int, Stored] = {}

    def put(self, layer: int, start: int, q: Floats, k: Floats, v: Floats) -> Stored:
        """Put in [B, T, heads, D] from the position `start`. Gives these queries, and all keys and values."""
        end = start + q.shape[1]
        if layer not in self.layers or self.layers[layer].values.shape[2] < end:
            self.grow(layer, start, q.shape, k.shape[2])
        queries, keys, values = self.layers[layer]
        queries[:, :, start:end] = q.swapaxes(1, 2)
        keys[..., start:end] = k.transpose(0, 2, 3, 1)
        values[:, :, start:end] = v.swapaxes(1, 2)
        return Stored(queries[:, :, start:end], keys, values)

    def store(self, layer: int, start: int, q: Floats, k: Floats, v: Floats) -> Iterator[tuple[slice, Stored]]:
        """As `put`, with the texts that the result is for: here all at once, and in `Forks` one at a time."""
        yield slice(None), self.put(layer, start, q, k, v)

    def select(self, texts: Sequence[int]) -> None:
        """Go on with these texts of the batch. One that is named twice is copied."""
        for layer, stored in self.layers.items():
            self.layers[layer] = Stored(*(array.take(texts, axis=0) for array in stored))

    def repeated(self, layer: int, texts: int) -> "KVCache":
        """One layer of a single text, copied for a batch that goes on from it."""
        cache = KVCache()
        cache.layers[layer] = Stored(*(array.repeat(texts, axis=0) for array in self.layers[layer]))
        return cache

    def grow(self, layer: int, kept: int, shape: tuple[int, ...], groups: int) -> None:
        """It grows by a quarter each time, so that the total copying stays linear."""
        texts, count, heads, size = shape
        room = max(self.room, kept + count + kept // 4, LEAST_ROOM)
        new = Stored(
            np.empty((texts, heads, room, size), np.float32),
            np.empty((texts, groups, size, room), np.float32),
            np.empty((texts, groups, room, size), np.float32),
        )
        if old := self.layers.get(layer):
            new.queries[:, :, :kept] = old.queries[:, :, :kept]
            new.keys[..., :kept] = old.keys[..., :kept]
            new.values[:, :, :kept] = old.values[:, :, :kept]
        self.layers[layer] = new
