"""A family's tensors as the one transformer. The files are mapped, and no matrix is copied."""

from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...errors import LabError
from ...transformer.config import Config
from ...transformer.linear import Linear
from ...transformer.operations import Norm, Operations
from ...transformer.weights import Shape, Transformer, assemble, has_bias, layer_shapes, outer_shapes
from ..tensors import Tensor, check_tensors, read_header
from .families.family import Family
from .layout import PICKLE_ONLY, weight_files

COMPARED_ROWS = 1024


class Checkpoint:
    def __init__(self, path: Path, tensors: dict[str, Tensor], family: Family, config: Config) -> None:
        self._family, self._config = family, config
        self._shapes = outer_shapes(config) | layer_shapes(config)
        self.tensors = _by_usual_name(tensors, family, config)
        check_tensors(self.tensors, dict(self._expected()), path)

    @property
    def stored_types(self) -> set[np.dtype[Any]]:
        """Those of its matrices."""
        return {tensor.mapped_type for tensor in self.tensors.values() if len(tensor.shape) == 2}

    def _stored_name(self, layer: int | None, part: str) -> str:
        name = self._family.names[part]
        return name if layer is None else f"{self._family.layer}.{layer}.{name}"

    def _fused_with(self, part: str) -> list[str]:
        """The parts that are stored in one tensor with this one, in their order."""
        names = self._family.names
        return [other for other in names if other in self._shapes and names[other] == names[part]]

    def _inputs_first(self, layer: int | None) -> bool:
        return self._family.inputs_first and layer is not None

    def _expected(self) -> Iterator[tuple[str, Shape]]:
        parts: list[tuple[int | None, str]] = [(None, part) for part in outer_shapes(self._config)]
        parts += [(layer, part) for layer in range(self._config.layers) for part in layer_shapes(self._config)]
        for layer, part in parts:
            outputs = sum(self._shapes[other][0] for other in self._fused_with(part))
            shape = (outputs, *self._shapes[part][1:])
            yield f"{self._stored_name(layer, part)}.weight", shape[::-1] if self._inputs_first(layer) else shape
            if has_bias(self._config, part):
                yield f"{self._stored_name(layer, part)}.bias", (outputs,)

    def _bias(self, layer: int | None, part: str) -> Floats | None:
        tensor = self.tensors.get(f"{self._stored_name(layer, part)}.bias")
        return tensor.read() if tensor else None

    def _norm(self, layer: int | None, part: str) -> Norm:
        tensor = self.tensors[f"{self._stored_name(layer, part)}.weight"]
        gain = tensor.read_finite() + self._family.gain_offset
        return Norm(gain, self._bias(layer, part), self._config.centred_norm, self._config.epsilon)

    def _order(self, part: str) -> Ints | None:
        """Where a part's rows lie in its tensor, unless they simply follow each other."""
        fused = self._fused_with(part)
        outputs = self._shapes[part][0]
        size = self._config.head_size
        if self._family.fused_by_head and len(fused) > 1:
            return np.arange(len(fused) * outputs).reshape(-1, len(fused), size)[:, fused.index(part)].flatten()
        if self._family.interleaved and part in ("query", "key"):
            return np.arange(outputs).reshape(-1, size // 2, 2).swapaxes(1, 2).flatten()
        return None

    def _linear(self, layer: int | None, part: str) -> Linear:
        tensor = self.tensors[f"{self._stored_name(layer, part)}.weight"]
        bias = self._bias(layer, part)
        if (order := self._order(part)) is not None:
            return Linear(tensor.mapped(), None if bias is None else bias[order], order=order, blocks=tensor.blocks)
        fused = self._fused_with(part)
        inputs_first = self._inputs_first(layer)
        start = sum(self._shapes[other][0] for other in fused[: fused.index(part)])
        own = slice(start, start + self._shapes[part][0])
        stored = tensor.mapped()[:, own] if inputs_first else tensor.mapped()[own]
        return Linear(stored, None if bias is None else bias[own], inputs_first, blocks=tensor.blocks)

    def transformer(self, ops: Operations) -> Transformer:
        return assemble(self._config, ops, self._linear, self._norm)


def tensors_in(folder: Path) -> dict[str, Tensor]:
    files = weight_files(folder)
    if not (folder / files[0]).exists() and any(folder.glob("pytorch_model*.bin")):
        raise LabError(f"{folder} {PICKLE_ONLY}")
    return {name: tensor for file in files for name, tensor in read_header(folder / file)[0].items()}


def _by_usual_name(stored: dict[str, Tensor], family: Family, config: Config) -> dict[str, Tensor]:
    tensors = {}
    for name, tensor in stored.items():
        usual = reduce(str.removeprefix, family.prefixes, name).replace("embed_out.", "lm_head.")
        if not usual.startswith(family.foreign):
            tensors[usual] = tensor
    for layer in range(config.layers):
        for name in family.skipped:
            tensors.pop(f"{family.layer}.{layer}.{name}", None)
    if config.tied and (output := tensors.pop("lm_head.weight", None)):
        embedding = tensors.setdefault(f"{family.names['embedding']}.weight", output)
        for tensor in (embedding, output):
            tensor.check((config.vocabulary, config.width))
        if embedding is not output and not _same_matrix(embedding, output):
            raise LabError("The config sets tie_word_embeddings, but the two matrices stored differ.")
    return tensors


def _same_matrix(a: Tensor, b: Tensor) -> bool:
    first, second = Linear(a.mapped()), Linear(b.mapped())
    blocks = (slice(start, start + COMPARED_ROWS) for start in range(0, first.outputs, COMPARED_ROWS))
    return all(np.array_equal(first.rows(block), second.rows(block)) for block in blocks)
