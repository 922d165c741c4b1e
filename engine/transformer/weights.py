"""A transformer's numbers: which ones a config calls for, and how they are put together."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from .config import Config
from .linear import Linear
from .operations import Norm, Operations

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Layer:
    index: int
    attention_norm: Norm
    query: Linear
    key: Linear
    value: Linear
    out: Linear
    mlp_norm: Norm
    up: Linear
    down: Linear
    gate: Linear | None = None
    query_norm: Norm | None = None
    key_norm: Norm | None = None
    attention_output_norm: Norm | None = None
    mlp_output_norm: Norm | None = None


@dataclass(frozen=True, eq=False)
class Transformer:
    config: Config
    ops: Operations
    embedding: Linear  # a row for each token
    positions: Linear | None  # a row for each position, unless positions are rotary
    layers: tuple[Layer, ...]
    final_norm: Norm
    unembedding: Linear

    @cached_property
    def mean_unembedding(self) -> Floats:
        """The direction in the stream that gives the mean logit: [W]."""
        tokens = self.config.vocabulary
        return self.ops.project(np.ones(tokens, np.float32), self.unembedding.transposed) / tokens


def layer_shapes(c: Config) -> dict[str, Shape]:
    """The parts of a layer. A matrix is [outputs, inputs], and a norm has a gain for each channel."""
    queries, keys = c.heads * c.head_size, c.kv_heads * c.head_size
    shapes: dict[str, Shape] = {
        "attention_norm": (c.width,),
        "query": (queries, c.width),
        "key": (keys, c.width),
        "value": (keys, c.width),
        "out": (c.width, queries),
        "mlp_norm": (c.width,),
        "up": (c.mlp_width, c.width),
        "down": (c.width, c.mlp_width),
    }
    if c.gated:
        shapes["gate"] = shapes["up"]
    if c.head_norm:
        shapes["query_norm"] = shapes["key_norm"] = (c.head_size,)
    if c.output_norms:
        shapes["attention_output_norm"] = shapes["mlp_output_norm"] = (c.width,)
    return shapes


def outer_shapes(c: Config) -> dict[str, Shape]:
    """The parts outside the layers."""
    shapes: dict[str, Shape] = {"embedding": (c.vocabulary, c.width), "final_norm": (c.width,)}
    if not c.rotary:
        shapes["positions"] = (c.context, c.width)
    if not c.tied:
        shapes["unembedding"] = (c.vocabulary, c.width)
    return shapes


def has_bias(config: Config, part: str) -> bool:
    return config.centred_norm if part.endswith("norm") else part in config.biases


def count_parameters(config: Config) -> int:
    def count(shapes: dict[str, Shape]) -> int:
        return sum(math.prod(shape) + (shape[0] if has_bias(config, part) else 0) for part, shape in shapes.items())

    return count(outer_shapes(config)) + config.layers * count(layer_shapes(config))


def assemble(
    config: Config,
    ops: Operations,
    linear: Callable[[int | None, str], Linear],
    norm: Callable[[int | None, str], Norm],
) -> Transformer:
    """`linear` and `norm` fetch a part by its layer, which is None outside the layers, and its name."""

    def layer(index: int) -> Layer:
        parts = {name: (norm if name.endswith("norm") else linear)(index, name) for name in layer_shapes(config)}
        return Layer(index, **parts)  # type: ignore[arg-type]

    embedding = linear(None, "embedding")
    return Transformer(
        config,
        ops,
        embedding,
        positions=None if config.rotary else linear(None, "positions"),
        layers=tuple(map(layer, range(config.layers))),
        final_norm=norm(None, "final_norm"),
        unembedding=embedding if config.tied else linear(None, "unembedding"),
    )
