"""The forward pass: tokens in, a score for every possible next token out.

Each token is a vector in the residual stream. Every layer reads the stream twice and adds to it:
attention brings in what earlier positions hold, and the feed-forward part works on each position alone.

`at(site, values)` marks a named place. It gives the values back, unless an edit changes them (see `sites.py`).

Axes:  B texts in a batch    T new positions    S all positions so far    W width
       H heads    G groups of keys and values    D head size    N neurons    V vocabulary
"""

from functools import partial

from ..arrays import Floats, Ints
from .attention import attend
from .kv_cache import KVCache
from .operations import Norm
from .sites import At, Hook, unchanged
from .weights import Layer, Transformer


def forward(net: Transformer, tokens: Ints, cache: KVCache, start: int = 0, hook: Hook = unchanged) -> Floats:
    """Feed tokens [B, T] at the positions from `start`. The cache holds the earlier ones. Gives the final stream."""
    x = embed(net, tokens, start)  # [B, T, W]
    for layer in net.layers:
        x = run_layer(net, layer, x, cache, start, hook)
    return x


def embed(net: Transformer, tokens: Ints, start: int = 0) -> Floats:
    """Look up each token's vector, and add its position's unless positions are rotary."""
    x = net.embedding.rows(tokens) * net.config.embedding_scale
    if net.positions is not None:
        x = x + net.positions.rows(slice(start, start + tokens.shape[1]))
    return x


def run_layer(net: Transformer, layer: Layer, x: Floats, cache: KVCache, start: int, hook: Hook) -> Floats:
    at: At = partial(hook, layer.index, start)
    x = at("stream", x)

    attention_input = normalised(net, x, layer.attention_norm)
    attention_output = attend(net, layer, attention_input, cache, start, at)
    attended = x + at("attn", normalised(net, attention_output, layer.attention_output_norm))

    mlp_input = normalised(net, x if net.config.parallel else attended, layer.mlp_norm)  # GPT-NeoX is parallel
    mlp_output = feed_forward(net, layer, mlp_input, at)
    return attended + at("mlp", normalised(net, mlp_output, layer.mlp_output_norm))


def normalised(net: Transformer, x: Floats, norm: Norm | None) -> Floats:
    """Every model normalises what a sublayer reads. Only Gemma does the same to what it writes."""
    return x if norm is None else net.ops.normalise(x, norm)


def feed_forward(net: Transformer, layer: Layer, x: Floats, at: At) -> Floats:
    """Each neuron responds to a direction in the stream, and writes another one back as strongly."""
    ops, activation = net.ops, net.config.activation
    if layer.gate is None:
        neurons = ops.activate(ops.project(x, layer.up), activation)  # [B, T, N]
    else:
        neurons = ops.activate(ops.project(x, layer.gate), activation) * ops.project(x, layer.up)
    return ops.project(at("neuron", neurons), layer.down)


def unembed(net: Transformer, x: Floats) -> Floats:
    """Read the stream [..., W] as logits [..., V]."""
    return net.ops.project(net.ops.normalise(x, net.final_norm), net.unembedding)
