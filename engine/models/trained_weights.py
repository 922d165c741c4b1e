"""The arrays of a model trained here, as its files and its trainer hold them, and the transformer that they make."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Floats
from ..transformer.config import Config
from ..transformer.linear import FLOAT32, Linear
from ..transformer.operations import Norm, Operations
from ..transformer.weights import Shape, Transformer, assemble

FUSED = ("query", "key", "value")  # side by side in "qkv"
LARGEST_NUMPY_MATRIX = 100_000  # weights. On a much larger one BLAS uses threads, and its bits depend on their count


def shapes(c: Config) -> dict[str, Shape]:
    """Every array by name. A matrix is [in, out]."""
    layer: dict[str, Shape] = {
        "attention_norm": (c.width,),
        "qkv": (c.width, len(FUSED) * c.heads * c.head_size),
        "out": (c.heads * c.head_size, c.width),
        "mlp_norm": (c.width,),
        "up": (c.width, c.mlp_width),
        "down": (c.mlp_width, c.width),
    }
    return {
        "embedding": (c.vocabulary, c.width),
        "positions": (c.context, c.width),
        **{f"{index}.{name}": shape for index in range(c.layers) for name, shape in layer.items()},
        "final_norm": (c.width,),
        "unembedding": (c.width, c.vocabulary),
    }


def transformer_of(config: Config, arrays: Mapping[str, Floats]) -> Transformer:
    def array(layer: int | None, name: str) -> Floats:
        return arrays[name if layer is None else f"{layer}.{name}"]

    def linear(layer: int | None, name: str) -> Linear:
        if name in FUSED:
            return Linear(np.hsplit(array(layer, "qkv"), len(FUSED))[FUSED.index(name)], inputs_first=True)
        return Linear(array(layer, name), inputs_first=name not in ("embedding", "positions"))

    def norm(layer: int | None, name: str) -> Norm:
        return Norm(array(layer, name), None, False, config.epsilon)

    ops = Operations()
    if config.width * max(config.vocabulary, config.mlp_width) > LARGEST_NUMPY_MATRIX:  # as with a Chinese alphabet
        from ..kernels.operations import CompiledOperations

        ops = CompiledOperations([FLOAT32])
    return assemble(config, ops, linear, norm)
