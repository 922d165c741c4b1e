"""Reading a family's tensors into the one transformer."""

import math
from pathlib import Path

import numpy as np

from ...arrays import Floats
from ...errors import LabError
from ...memory_limits import available_address_space, available_memory
from ...transformer.config import Config
from ...transformer.weights import Shape, Transformer, assemble, shapes
from ...work import Work
from ..model import count_parameters
from ..tensors import Stored, check_tensors, read_header
from .families import Family
from .layout import PICKLE_ONLY, weight_files

HEADROOM = 1.15  # for the caches


def check_fits(name: str, config: Config) -> None:
    needed, free = 4 * count_parameters(config) * HEADROOM, min(available_memory(), available_address_space())
    if needed > free:
        raise LabError(
            f"{name} is too large: it needs about {needed / 1e9:.1f} GB of memory in float32, "
            f"and {free / 1e9:.1f} GB is available. Choose a smaller model."
        )


def stored_parts(family: Family, config: Config, ours: str, shape: Shape) -> tuple[dict[str, Shape], bool]:
    """The stored tensors that make up one of ours, with their shapes, and whether they are transposed."""
    kind = "bias" if ours.endswith(".bias") else "weight"
    layer, _, part = ours.removesuffix(".bias").rpartition(".")
    start = f"{family.layer}.{layer}." if layer else ""
    names = [f"{start}{name}.{kind}" for name in family.names[part].split()]
    transposed = part == "unembedding" or (bool(layer) and len(shape) == 2 and not family.inputs_first)
    shape = shape[::-1] if transposed else shape
    keys = config.groups * config.head_size
    sizes = [shape[0] - 2 * keys, keys, keys] if len(names) == 3 else [shape[0] // len(names)] * len(names)
    return {name: (size, *shape[1:]) for name, size in zip(names, sizes, strict=True)}, transposed


def reading_weights(folder: Path, family: Family, config: Config) -> Work[Transformer]:
    files = weight_files(folder)
    if not (folder / files[0]).exists() and any(folder.glob("pytorch_model*.bin")):
        raise LabError(f"{folder} {PICKLE_ONLY}")
    plan = {ours: stored_parts(family, config, ours, shape) for ours, shape in shapes(config).items()}
    stored = _by_usual_name([folder / name for name in files], family, config)
    check_tensors(stored, {name: shape for parts, _ in plan.values() for name, shape in parts.items()}, folder)
    # One block for all weights: the system then backs it with large pages, and a token takes a tenth less.
    block, end = np.empty(count_parameters(config), np.float32), 0
    arrays: dict[str, Floats] = {}
    for ours, (parts, transposed) in plan.items():
        start = end
        for name, shape in parts.items():
            end += stored[name].read_into(block[end : end + math.prod(shape)]).size
        array = block[start:end].reshape(-1, *shape[1:])
        if family.fused_by_head and ".qkv" in ours:
            array[...] = array.reshape(config.heads, 3, -1).swapaxes(0, 1).reshape(array.shape)
        arrays[ours] = array.T if transposed else array
        yield end / len(block)
    return assemble(config, arrays)


def _by_usual_name(paths: list[Path], family: Family, config: Config) -> dict[str, Stored]:
    stored = {
        name.removeprefix(family.prefix).replace("embed_out.", "lm_head."): tensor
        for path in paths
        for name, tensor in read_header(path)[0].items()
    }
    for layer in range(config.layers):
        for name in family.skipped:
            stored.pop(f"{family.layer}.{layer}.{name}", None)
    if config.tied and (output := stored.pop("lm_head.weight", None)):
        embedding = stored.setdefault(f"{family.names['embedding']}.weight", output)
        for tensor in (embedding, output):
            tensor.check((config.vocabulary, config.width))
        if embedding is not output and not all(map(np.array_equal, embedding.chunks(), output.chunks())):
            raise LabError("The config sets tie_word_embeddings, but the two matrices stored differ.")
    return stored
