"""A family's tensors as the one transformer. The files are mapped, and no matrix is copied."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Floats
from ...errors import LabError
from ...transformer.config import Config
from ...transformer.linear import Linear
from ...transformer.operations import Norm, Operations
from ...transformer.weights import Shape, Transformer, assemble, has_bias, layer_shapes, outer_shapes
from ..tensors import Tensor, check_tensors, read_header
from .families import Family
from .layout import PICKLE_ONLY, weight_files

COMPARED_ROWS = 1024


class Checkpoint:
    def __init__(self, folder: Path, family: Family, config: Config) -> None:
        files = weight_files(folder)
        if not (folder / files[0]).exists() and any(folder.glob("pytorch_model*.bin")):
            raise LabError(f"{folder} {PICKLE_ONLY}")
        self._family, self._config = family, config
        self._shapes = outer_shapes(config) | layer_shapes(config)
        self.tensors = _by_usual_name([folder / name for name in files], family, config)
        check_tensors(self.tensors, dict(self._expected()), folder)

    @property
    def stored_types(self) -> set[np.dtype[Any]]:
        """Those of its matrices."""
        return {tensor.mapped_type for tensor in self.tensors.values() if len(tensor.shape) == 2}

    def _stored_name(self, layer: int | None, part: str) -> str:
        name = self._family.names[part]
        return name if layer is None else f"{self._family.layer}.{layer}.{name}"

    def _fused_with(self, part: str) -> list[str]:
        """The parts that are stored in one tensor with this one, in their order."""
        return [other for other in self._shapes if self._family.names[other] == self._family.names[part]]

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
        gain = self.tensors[f"{self._stored_name(layer, part)}.weight"].read()
        return Norm(gain, self._bias(layer, part), self._config.centred_norm, self._config.epsilon)

    def _linear(self, layer: int | None, part: str) -> Linear:
        stored, bias = self.tensors[f"{self._stored_name(layer, part)}.weight"].mapped(), self._bias(layer, part)
        fused, outputs = self._fused_with(part), self._shapes[part][0]
        if self._family.fused_by_head and len(fused) > 1:
            by_head = np.arange(len(stored)).reshape(self._config.heads, len(fused), -1)
            order = by_head[:, fused.index(part)].flatten()
            return Linear(stored, None if bias is None else bias[order], order=order)
        start = sum(self._shapes[other][0] for other in fused[: fused.index(part)])
        own, inputs_first = slice(start, start + outputs), self._inputs_first(layer)
        return Linear(
            stored[:, own] if inputs_first else stored[own], None if bias is None else bias[own], inputs_first
        )

    def transformer(self, ops: Operations) -> Transformer:
        return assemble(self._config, ops, self._linear, self._norm)


def _by_usual_name(paths: list[Path], family: Family, config: Config) -> dict[str, Tensor]:
    tensors = {
        name.removeprefix(family.prefix).replace("embed_out.", "lm_head."): tensor
        for path in paths
        for name, tensor in read_header(path)[0].items()
    }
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
