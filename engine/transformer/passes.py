"""A long text goes through the model in several passes, so that the caller is never kept waiting for long."""

import numpy as np

from ..arrays import Floats, Tokens
from ..errors import LabError
from ..work import Work
from .config import Config
from .forward import forward
from .kv_cache import KVCache
from .sites import Hook, unchanged
from .weights import Transformer

PASS_PRODUCTS = 6e10  # about a third of a second on two cores
LEAST_PASS, MOST_PASS = 48, 528  # fewer positions would wait for the weights, and more would crowd the caches
UNCHECKED_BYTES = 2**26


def pass_length(config: Config) -> int:
    """The positions that one pass takes. The result does not depend on it."""
    affordable = PASS_PRODUCTS // config.products_per_token
    return int(np.clip(affordable // LEAST_PASS * LEAST_PASS, LEAST_PASS, MOST_PASS))


def check_room(config: Config, positions: int) -> None:
    """Refuse to cache so many more positions if the system would kill the process for it."""
    needed = positions * config.cached_bytes_per_token
    if needed <= UNCHECKED_BYTES:
        return
    from ..memory_limits import memory_to_spare

    if needed > (spare := memory_to_spare()):
        raise LabError(
            f"The text needs {needed / 1e9:.1f} GB more memory, and {spare / 1e9:.1f} GB is available. Shorten it."
        )


def prefilling(net: Transformer, tokens: Tokens, hook: Hook = unchanged) -> Work[tuple[KVCache, Floats]]:
    """One text from its start. Gives its cache and its final stream [S, W]."""
    check_room(net.config, len(tokens))
    cache = KVCache(len(tokens))
    streams = []
    length = pass_length(net.config)
    for start in range(0, len(tokens), length):
        yield start / len(tokens)
        streams.append(forward(net, np.array([tokens[start : start + length]]), cache, start, hook)[0])
    return cache, np.concatenate(streams)
