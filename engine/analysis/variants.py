"""Running one text many times, each time with another change, and computing only what the change can reach."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..edits.hooks import ALL_TEXTS, Action, Texts, batch_hook_from
from ..transformer.attention import queries_keys_values
from ..transformer.forward import normalised, run_layer
from ..transformer.kv_cache import KVCache
from ..transformer.sites import Hook, chained, unchanged
from ..transformer.weights import Layer, Transformer
from ..work import Work

BATCH_POSITIONS = 1024  # texts × tokens in one batch: the kernels are near their best, and results still come often


class Variant(NamedTuple):
    layer: int  # the first in which it differs from the shared run
    actions: Sequence[Action]


class SharedRun(NamedTuple):
    """The text with no change. Variants take from it the layers under their own, and the positions before `start`."""

    net: Transformer
    entering: Sequence[Floats]  # [S, W] for each layer
    cache: KVCache
    start: int = 0

    def batches(self, count: int) -> Iterator[slice]:
        """Of so many variants, from the last to the first: the top layers cost least."""
        size = max(1, BATCH_POSITIONS // (len(self.entering[0]) - self.start))
        return (slice(max(end - size, 0), end) for end in range(count, 0, -size))


def running(
    shared: SharedRun,
    variants: Sequence[Variant],
    throughout: Sequence[Action] = (),
    watch: Hook = unchanged,
    layers: int | None = None,
    last_only: bool = False,
) -> Work[Floats]:
    """The streams [B, T, W] after all layers, or after so many. The variants must be in the order of their layers.

    The batch grows: a variant joins it in its own layer. With `last_only`, just the last position comes back.
    """
    net, entering, cache, start = shared
    x = np.empty((0, *entering[0][start:].shape), np.float32)
    passed = net.layers[variants[0].layer : layers]
    for done, layer in enumerate(passed):
        yield done / len(passed)
        joined = [variant for variant in variants if variant.layer <= layer.index]
        newcomers = [entering[layer.index][start:] for _ in joined[len(x) :]]
        x = np.array([*x, *newcomers])
        actions: list[tuple[Action, Texts]] = [(action, ALL_TEXTS) for action in throughout]
        actions += [(action, slice(row, row + 1)) for row, variant in enumerate(joined) for action in variant.actions]
        past = cache.repeated(layer.index, len(x)) if start else KVCache(x.shape[1])
        run = _for_last_position if last_only and layer is passed[-1] and x.shape[1] > 1 else run_layer
        x = run(net, layer, x, past, start, chained(batch_hook_from(actions, len(x)), watch))
    return x


def _for_last_position(net: Transformer, layer: Layer, x: Floats, cache: KVCache, start: int, hook: Hook) -> Floats:
    """In the top layer the earlier positions are only looked at, so they need their keys and values and no more."""
    at = partial(hook, layer.index, start)
    earlier = x.shape[1] - 1
    inputs = normalised(net, at("stream", x[:, :earlier]), layer.attention_norm)
    cache.put(layer.index, start, *queries_keys_values(net, layer, inputs, start, at))
    return run_layer(net, layer, x[:, earlier:], cache, start + earlier, hook)
