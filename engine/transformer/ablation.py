"""Switching heads off. A head that is off still looks; what it found is thrown away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Tokens
from .cache import Cache
from .config import Head
from .forward import Hook, forward
from .weights import Transformer

ABLATIONS = ("zero", "mean")


@dataclass(frozen=True)
class Ablation:
    heads: frozenset[Head] = frozenset()
    by_mean: bool = False


INTACT = Ablation()


def silence(off: Sequence[frozenset[Head]], means: Floats | None = None) -> Hook | None:
    """A hook that puts zeros, or means [layers, H, D], in place of the heads `off[b]` of each text b."""
    by_layer: dict[int, list[tuple[int, int]]] = {}
    for text, heads in enumerate(off):
        for head in heads:
            by_layer.setdefault(head.layer, []).append((text, head.number))
    places = {layer: tuple(np.array(pairs).T) for layer, pairs in by_layer.items()}

    def hook(layer: int, stream: Floats, outputs: Floats) -> None:
        if layer in places:
            texts, numbers = places[layer]
            outputs[texts, numbers] = 0 if means is None else means[layer, numbers, None]

    return hook if places else None


def mean_outputs(net: Transformer, tokens: Tokens) -> Floats:
    """Each head's output, averaged over the positions of a text: [layers, H, D]."""
    means: list[Floats] = []
    forward(net, np.array([tokens]), Cache(net.config), lambda _, __, heads: means.append(heads[0].mean(1)))
    return np.stack(means)
