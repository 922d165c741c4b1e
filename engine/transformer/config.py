"""The shape of a transformer, and the names of its heads."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class Head(NamedTuple):
    layer: int
    number: int

    def __str__(self) -> str:
        return f"L{self.layer}H{self.number}"


class LayerKind(NamedTuple):
    rotary: tuple[float, ...]  # as in the config. With none, the layer knows no positions
    window: int | None = None  # a query sees only so many keys, its own included


@dataclass(frozen=True)
class Config:
    vocabulary: int
    context: int
    width: int
    layers: int
    heads: int
    kv_heads: int  # groups of keys and values; with fewer than `heads`, neighbouring heads share one
    head_size: int
    mlp_width: int  # the neurons in a feed-forward part
    activation: str = "relu"
    gated: bool = False  # the activation's output is multiplied by a second projection
    centred_norm: bool = False  # layer norm, which subtracts the mean and has a bias; else RMS norm
    epsilon: float = 1e-5
    parallel: bool = False  # attention and feed-forward read the same input
    rotary: tuple[float, ...] = ()  # radians per position for each pair; none means learned positions
    head_norm: bool = False  # queries and keys are normalised within each head
    biases: frozenset[str] = frozenset()  # the matrices of a layer that have one
    tied: bool = False  # the embedding doubles as the output matrix
    scaled: bool = True  # scores are divided by the root of the head size
    scaled_by_layer: bool = False  # and by the layer's number, counted from 1
    score_divisor: float | None = None  # in place of that root
    layer_kinds: tuple[LayerKind, ...] = ()  # one for each layer, unless all are alike and see the whole text
    rotary_scale: float = 1  # lengthens queries and keys as they are turned
    embedding_scale: float = 1
    output_norms: bool = False  # what a sublayer adds is normalised first

    def kind(self, layer: int) -> LayerKind:
        return self.layer_kinds[layer] if self.layer_kinds else LayerKind(self.rotary)

    @cached_property
    def all_heads(self) -> tuple[Head, ...]:
        return tuple(Head(layer, number) for layer in range(self.layers) for number in range(self.heads))

    @property
    def products_per_token(self) -> int:
        """The multiplications by the layers' weights, which is what a pass mostly costs."""
        attention = 2 * (self.heads + self.kv_heads) * self.head_size
        mlp = (3 if self.gated else 2) * self.mlp_width
        return self.layers * self.width * (attention + mlp)

    @property
    def cached_bytes_per_token(self) -> int:
        """The float32 queries, keys and values of each layer, and the final stream."""
        return 4 * (self.layers * (self.heads + 2 * self.kv_heads) * self.head_size + self.width)

    def group_of(self, head: int) -> int:
        return head // (self.heads // self.kv_heads)

    def score_scale(self, layer: int) -> float:
        scale = float(self.head_size**-0.5) if self.scaled else 1.0
        scale = 1 / self.score_divisor if self.score_divisor else scale
        return scale / (layer + 1) if self.scaled_by_layer else scale
