"""Attention: each head matches its query against the keys so far, and takes that mixture of their values.

The axis letters are those of `forward.py`.
"""

from functools import lru_cache

import numpy as np

from ..arrays import Flags, Floats
from .kv_cache import KVCache, Stored
from .sites import At
from .weights import Layer, Transformer

QUERY_CHUNK = 48  # queries at a time, so that a long text never needs all of its T × S weights at once


def queries_keys_values(net: Transformer, layer: Layer, x: Floats, start: int, at: At) -> tuple[Floats, Floats, Floats]:
    """x is [B, T, W], normalised."""
    ops, config = net.ops, net.config
    kind = net.config.kind(layer.index)
    texts, count, _ = x.shape
    by_head = (texts, count, -1, config.head_size)

    q = ops.project(x, layer.query).reshape(by_head)  # [B, T, H, D]: what each position looks for
    k = ops.project(x, layer.key).reshape(by_head)  # [B, T, G, D]: what it can be found by
    v = ops.project(x, layer.value).reshape(by_head)  # [B, T, G, D]: what it hands over
    if layer.query_norm and layer.key_norm:
        q = ops.normalise(q, layer.query_norm)
        k = ops.normalise(k, layer.key_norm)
    q, k, v = at("q", q), at("k", k), at("v", v)
    if kind.rotary:
        cos, sin = rotary_angles(kind.rotary, config.rotary_scale, start, count)
        q, k = ops.rotate(q, cos, sin), ops.rotate(k, cos, sin)
    return q, k, v


def attend(net: Transformer, layer: Layer, x: Floats, cache: KVCache, start: int, at: At) -> Floats:
    """What this layer's heads add to the stream. x is [B, T, W], normalised."""
    texts, count, _ = x.shape
    q, k, v = queries_keys_values(net, layer, x, start, at)
    window = net.config.kind(layer.index).window
    mask = at("mask", causal_mask(start, count, window))  # [B, T, S], or [1, T, S] if all texts have the same
    heads = np.empty(q.shape, np.float32)  # [B, T, H, D]
    for own, stored in cache.store(layer.index, start, q, k, v):
        heads[own] = attend_in_chunks(net, layer, stored, mask if len(mask) == 1 else mask[own])
    return net.ops.project(at("head", heads).reshape(texts, count, -1), layer.out)


def attend_in_chunks(net: Transformer, layer: Layer, stored: Stored, mask: Flags) -> Floats:
    """Each query's mixture of the values: [B, T, H, D]."""
    queries, keys, values = stored
    count, start = mask.shape[1], mask.shape[2] - mask.shape[1]
    mixed = np.empty(queries.shape, np.float32)
    for first in range(0, count, QUERY_CHUNK):
        chunk = slice(first, first + QUERY_CHUNK)
        seen = start + min(first + QUERY_CHUNK, count)
        weights = attention_weights(net, layer, queries[:, :, chunk], keys[..., :seen], mask[:, chunk, :seen])
        mixed[:, :, chunk] = mix(net, weights, values[:, :, :seen])
    return mixed.swapaxes(1, 2)


def attention_weights(net: Transformer, layer: Layer, queries: Floats, keys: Floats, mask: Flags) -> Floats:
    """How much each query looks at each key: [B, H, T, S], each row summing to 1. The screens show this too.

    queries are [B, H, T, D] and keys [B, G, D, S]. Neighbouring heads may share a group of keys.
    """
    texts, heads, count, size = queries.shape
    scores = net.ops.multiply(queries.reshape(texts, keys.shape[1], -1, size), keys)
    return net.ops.softmax(scores.reshape(texts, heads, count, -1), net.config.score_scale(layer.index), mask)


def mix(net: Transformer, weights: Floats, values: Floats) -> Floats:
    """Each head's weighted mean of the values: [B, H, T, S] and [B, G, S, D] give [B, H, T, D]."""
    texts, heads, count, seen = weights.shape
    mixed = net.ops.multiply(weights.reshape(texts, values.shape[1], -1, seen), values)
    return mixed.reshape(texts, heads, count, -1)


@lru_cache(maxsize=2)
def causal_mask(start: int, count: int, window: int | None = None) -> Flags:
    """True where a query may look: at its own position and at those before it, within any window. [1, T, S]."""
    keys = np.arange(start + count)
    queries = keys[None, start:, None]
    return keys <= queries if window is None else (keys <= queries) & (keys > queries - window)


@lru_cache(maxsize=2)
def rotary_angles(frequencies: tuple[float, ...], scale: float, start: int, count: int) -> tuple[Floats, Floats]:
    """The cosine and sine [T, pairs] by which each pair of channels turns, each at a speed of its own.

    Once both are turned, the product of a query and a key depends on the distance between them.
    """
    angles = np.outer(np.arange(start, start + count, dtype=np.float32), np.array(frequencies, np.float32))
    cos, sin = (scale * turn(angles, dtype=float) for turn in (np.cos, np.sin))
    return cos.astype(np.float32), sin.astype(np.float32)
