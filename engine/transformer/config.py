"""The shape of a transformer, and the names of its heads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import LabError, excerpt


class Head(NamedTuple):
    layer: int
    number: int

    def __str__(self) -> str:
        return f"L{self.layer}H{self.number}"


@dataclass(frozen=True)
class Config:
    vocabulary: int
    context: int
    width: int
    layers: int
    heads: int
    groups: int  # sets of keys and values; with fewer than `heads`, neighbouring heads share one
    head_size: int
    hidden: int  # the width inside the feed-forward part
    activation: str = "relu"
    gated: bool = False  # the activation's output is multiplied by a second projection
    centred_norm: bool = False  # layer norm, which subtracts the mean and has a bias; else RMS norm
    epsilon: float = 1e-5
    parallel: bool = False  # attention and feed-forward read the same input
    rotary: tuple[float, ...] = ()  # radians per position for each pair; none means learned positions
    head_norm: bool = False  # queries and keys are normalised within each head
    biases: frozenset[str] = frozenset()  # which of "qkv", "out", "up" and "down" have one
    tied: bool = False  # the embedding doubles as the output matrix
    scaled: bool = True  # scores are divided by the root of the head size
    scaled_by_layer: bool = False  # and by the layer's number, counted from 1

    @property
    def all_heads(self) -> tuple[Head, ...]:
        return tuple(Head(layer, number) for layer in range(self.layers) for number in range(self.heads))

    def score_scale(self, layer: int) -> float:
        scale = float(self.head_size**-0.5) if self.scaled else 1.0
        return scale / (layer + 1) if self.scaled_by_layer else scale


def parse_heads(names: str | Iterable[str | Head]) -> frozenset[Head]:
    """Heads from names such as "L0H1,L1H0" or "9.9"."""
    text = names if isinstance(names, str) else " ".join(map(str, names))
    heads = set()
    for name in text.replace(",", " ").split():
        match = re.fullmatch(r"l(\d{1,4})h(\d{1,4})|(\d{1,4})\.(\d{1,4})", name.lower())
        if not match:
            raise LabError(f"{excerpt(name)} is not a head. Write L0H1 or 0.1 for layer 0, head 1.")
        heads.add(Head(*(int(number) for number in match.groups() if number)))
    return frozenset(heads)


def head_names(heads: Iterable[Head]) -> list[str]:
    return [str(head) for head in sorted(heads)]
