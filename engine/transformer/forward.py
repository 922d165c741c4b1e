"""The forward pass: tokens in, a score for every possible next token out.

Each token is a vector in the residual stream. Every layer reads the stream twice and adds to it:
attention brings in what earlier positions hold, and the feed-forward part works on each position alone.

Axes:  B texts in a batch    T new positions    S all positions so far    W width
       H heads    G groups of keys and values    D head size    V vocabulary
"""

from collections.abc import Callable

from ..arrays import Floats, Ints
from .cache import Cache
from .config import Config
from .operations import (
    activate,
    attention,
    join_heads,
    normalise,
    project,
    rotate,
    split_heads,
)
from .weights import Layer, Transformer

# Called in each layer with its index, the stream that enters it and the heads' outputs, which it may
# change in place. This is how heads are switched off, and how the analyses look inside.
Hook = Callable[[int, Floats, Floats], None]


def forward(net: Transformer, tokens: Ints, cache: Cache, hook: Hook | None = None) -> Floats:
    """Feed tokens [B, T] after those that the cache holds. Returns the stream after the last layer."""
    cache.make_room(tokens.shape[1])
    x = embed(net, tokens, start=cache.length)  # [B, T, W]
    for layer in net.layers:
        heads = attend(x, layer, net.config, cache)  # [B, H, T, D]
        if hook:
            hook(layer.index, x, heads)
        x = add_layer(x, heads, layer, net.config)
    cache.commit(x)
    return x


def embed(net: Transformer, tokens: Ints, start: int = 0) -> Floats:
    """Look up each token's vector, and add its position's unless positions are rotary."""
    x: Floats = net.embedding[tokens]
    if net.positions is not None:
        x += net.positions[start : start + tokens.shape[1]]
    return x


def attend(x: Floats, layer: Layer, config: Config, cache: Cache | None = None) -> Floats:
    """Each head matches its query against the keys so far, and takes that mixture of their values."""
    qkv = project(normalise(x, layer.attention_norm, config), layer.qkv)
    qkv = split_heads(qkv, config.head_size)  # [B, H + G + G, T, D]
    qk, values = qkv[:, : -config.groups], qkv[:, -config.groups :]
    if layer.query_norm and layer.key_norm:
        qk[:, : config.heads] = normalise(qk[:, : config.heads], layer.query_norm, config)
        qk[:, config.heads :] = normalise(qk[:, config.heads :], layer.key_norm, config)
    if config.rotary:
        qk = rotate(qk, config.rotary, start=cache.length if cache else 0)
    queries, keys = qk[:, : config.heads] * config.score_scale(layer.index), qk[:, config.heads :]
    if cache:
        keys, values = cache.extend(layer.index, queries, keys, values)  # [B, G, S, D]
    return attention(queries, keys, values, cache.hidden if cache else None)  # softmax(q · k) · v


def add_layer(x: Floats, heads: Floats, layer: Layer, config: Config) -> Floats:
    """The stream, plus what the heads found, plus what the feed-forward part makes of it."""
    attended = x + project(join_heads(heads), layer.out)
    attended += feed_forward(x if config.parallel else attended, layer, config)
    return attended


def feed_forward(x: Floats, layer: Layer, config: Config) -> Floats:
    wide = project(normalise(x, layer.mlp_norm, config), layer.up)
    active = activate(wide[..., : config.hidden], config.activation)
    if config.gated:
        active *= wide[..., config.hidden :]
    return project(active, layer.down)


def unembed(net: Transformer, x: Floats) -> Floats:
    """Read the stream [..., W] as logits [..., V]."""
    return project(normalise(x, net.final_norm, net.config), net.unembedding)
