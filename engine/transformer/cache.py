"""The key-value cache: what earlier positions computed, so that a new token costs one position."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..arrays import Flags, Floats
from .config import Config, Head
from .operations import attention_weights

SPARE = 64  # positions of room beyond the need, so that the arrays seldom move


class Cache:
    """Besides keys and values it keeps the queries and the final stream.

    Any row of attention and any position's logits can then be had again on demand, in memory that
    grows with the length of the text and not with its square.
    """

    def __init__(self, config: Config, batch: int = 1) -> None:
        def store(*leading: int, size: int = config.head_size) -> Floats:
            return np.empty((*leading, 0, size), np.float32)  # positions are the last axis but one

        self.config = config
        self.length = 0
        self.queries = store(config.layers, batch, config.heads)
        self.keys = store(config.layers, batch, config.groups)
        self.values = store(config.layers, batch, config.groups)
        self.stream = store(batch, size=config.width)
        self.hidden: Flags | None = None  # [B, S]: positions that no head may look at

    def make_room(self, count: int) -> None:
        """Grow by a share and not by a fixed amount, so that all the copying stays linear."""
        end = self.length + count
        if end > self.stream.shape[-2]:
            self.reserve(end + self.length // 4)

    def reserve(self, positions: int) -> None:
        if positions <= self.stream.shape[-2]:
            return
        for name in ("queries", "keys", "values", "stream"):
            old = getattr(self, name)
            new = np.empty((*old.shape[:-2], positions + SPARE, old.shape[-1]), np.float32)
            new[..., : self.length, :] = old[..., : self.length, :]
            setattr(self, name, new)

    def extend(self, layer: int, queries: Floats, keys: Floats, values: Floats) -> tuple[Floats, Floats]:
        """Store one layer's new positions, and return its keys and values for all positions."""
        start, end = self.length, self.length + keys.shape[2]
        self.queries[layer, :, :, start:end] = queries
        self.keys[layer, :, :, start:end] = keys
        self.values[layer, :, :, start:end] = values
        return self.keys[layer, :, :, :end], self.values[layer, :, :, :end]

    def commit(self, stream: Floats) -> None:
        """The new positions count only once every layer is done, so a pass can be abandoned safely."""
        end = self.length + stream.shape[1]
        self.stream[:, self.length : end] = stream
        self.length = end

    def attention(self, start: int, end: int) -> Floats:
        """The rows of every head for these positions: [layers, B, H, end - start, end]."""
        return attention_weights(self.queries[..., start:end, :], self.keys[..., :end, :])

    def head_attention(self, head: Head, start: int, end: int) -> Floats:
        """The rows of one head in the first text: [end - start, end]."""
        group = head.number // (self.config.heads // self.config.groups)
        queries = self.queries[head.layer, 0, head.number, None, start:end]
        rows: Floats = attention_weights(queries, self.keys[head.layer, 0, group, None, :end])[0]
        return rows

    def largest_score(self, position: int) -> float:
        """The size of the largest score that any head gives from this position to itself."""
        keys = self.keys[..., position, None, :]  # [layers, B, G, 1, D]
        queries = self.queries[..., position, :].reshape(*keys.shape[:3], -1, keys.shape[-1])
        return float(np.abs(np.vecdot(queries, keys)).max())

    @contextmanager
    def rewound(self, position: int) -> Iterator[None]:
        """Let one stored position be fed again, and afterwards put everything back as it was."""
        stores = (self.queries, self.keys, self.values, self.stream)
        saved, length = [store[..., position, :].copy() for store in stores], self.length
        self.length = position
        try:
            yield
        finally:
            for store, original in zip(stores, saved, strict=True):
                store[..., position, :] = original
            self.length = length
