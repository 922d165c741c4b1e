"""A transformer's numbers: which arrays a config calls for, and how they are put together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ..arrays import Floats
from .config import Config

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Part:
    """A projection, whose weight is [in, out], or a norm, whose weight is a gain for each channel."""

    weight: Floats
    bias: Floats | None = None


@dataclass(frozen=True)
class Layer:
    index: int
    attention_norm: Part
    qkv: Part  # all queries, then all keys, then all values
    out: Part
    mlp_norm: Part
    up: Part  # if gated: the gate, then the values that it lets through
    down: Part
    query_norm: Part | None = None
    key_norm: Part | None = None


@dataclass(frozen=True, eq=False)
class Transformer:
    config: Config
    embedding: Floats  # [vocabulary, width]
    positions: Floats | None  # [context, width], unless positions are rotary
    layers: tuple[Layer, ...]
    final_norm: Part
    unembedding: Part

    @cached_property
    def mean_unembedding(self) -> Floats:
        """The direction in the stream that gives the mean logit: [width]."""
        mean: Floats = self.unembedding.weight.mean(1)
        return mean


def shapes(c: Config) -> dict[str, Shape]:
    """Every array of a transformer, by name."""
    norm = (c.width,)
    layer: dict[str, Shape] = {
        "attention_norm": norm,
        "qkv": (c.width, (c.heads + 2 * c.groups) * c.head_size),
        "out": (c.heads * c.head_size, c.width),
        "mlp_norm": norm,
        "up": (c.width, c.hidden * (2 if c.gated else 1)),
        "down": (c.hidden, c.width),
    }
    if c.head_norm:
        layer |= {"query_norm": (c.head_size,), "key_norm": (c.head_size,)}
    biased = [*sorted(c.biases), *(["attention_norm", "mlp_norm"] if c.centred_norm else [])]
    layer |= {f"{name}.bias": layer[name][-1:] for name in biased}

    table: dict[str, Shape] = {"embedding": (c.vocabulary, c.width)}
    if not c.rotary:
        table["positions"] = (c.context, c.width)
    table |= {f"{index}.{name}": shape for index in range(c.layers) for name, shape in layer.items()}
    table["final_norm"] = norm
    if c.centred_norm:
        table["final_norm.bias"] = norm
    if not c.tied:
        table["unembedding"] = (c.width, c.vocabulary)
    return table


def assemble(config: Config, arrays: Mapping[str, Floats]) -> Transformer:
    """Build a transformer from arrays that are named as in `shapes`."""

    def part(name: str) -> Part:
        return Part(arrays[name], arrays.get(f"{name}.bias"))

    names = ["attention_norm", "qkv", "out", "mlp_norm", "up", "down"]
    names += ["query_norm", "key_norm"] if config.head_norm else []
    layers = tuple(Layer(i, **{name: part(f"{i}.{name}") for name in names}) for i in range(config.layers))
    unembedding = Part(arrays["embedding"].T) if config.tied else part("unembedding")
    return Transformer(config, arrays["embedding"], arrays.get("positions"), layers, part("final_norm"), unembedding)
