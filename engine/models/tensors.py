"""Tensors in a mapped file, and the reading of safetensors, for models trained here and elsewhere alike."""

import json
import math
import mmap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from ..arrays import Floats
from ..errors import LabError
from ..files import explaining
from ..transformer.linear import BFLOAT16, BLOCKS, FLOAT16, FLOAT32, widen
from ..transformer.quantised import BLOCK_TYPES, BlockType
from ..transformer.weights import Shape

STORED_AS: dict[str, np.dtype[Any]] = {"F32": FLOAT32, "F16": FLOAT16, "BF16": BFLOAT16, "F64": np.dtype(np.float64)}


@dataclass(frozen=True, eq=False)
class Tensor:
    """Where a tensor lies in a mapped file. The library would copy it."""

    path: Path
    file: mmap.mmap
    name: str
    kind: str
    shape: Shape
    offset: int

    def check(self, shape: Shape) -> None:
        if self.shape != shape:
            raise LabError(f"{self.path}: {self.name} has the shape {list(self.shape)}; the config says {list(shape)}.")
        if self.kind not in STORED_AS and not self.blocks:
            raise LabError(f"{self.path}: {self.name} is stored as {self.kind}; only plain floats are supported.")

    @property
    def blocks(self) -> BlockType | None:
        return BLOCK_TYPES.get(self.kind)

    @property
    def size(self) -> int:
        """In bytes."""
        count = math.prod(self.shape)
        return count // self.blocks.weights * self.blocks.size if self.blocks else count * STORED_AS[self.kind].itemsize

    @property
    def bytes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.file, np.uint8, self.size, self.offset)

    @property
    def mapped_type(self) -> np.dtype[Any]:
        if self.blocks:
            return BLOCKS
        return FLOAT32 if self.kind == "F64" else STORED_AS[self.kind]

    def mapped(self) -> NDArray[Any]:
        """As it is stored, for a `Linear`. Only float64, which no kernel takes, is copied."""
        if self.blocks:
            return self.bytes.reshape(*self.shape[:-1], -1)
        stored = self.bytes.view(STORED_AS[self.kind]).reshape(self.shape)
        return widen(stored) if self.kind == "F64" else stored

    def read(self) -> Floats:
        """A copy in float32."""
        return widen(self.mapped(), self.blocks).copy()

    def read_finite(self) -> Floats:
        if not np.isfinite(values := self.read()).all():
            raise LabError(f"{self.path} is damaged: {self.name} holds a NaN or an infinity.")
        return values

    def page_in(self) -> None:
        """Touch each page, so that the system reads it now and not in the middle of a pass."""
        self.bytes[:: mmap.PAGESIZE].max(initial=0)


def read_header(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """A file's tensors by name, and its notes."""
    if not path.is_file():
        raise LabError(f"The weights file {path} is missing.")
    try:
        with explaining("read", path), safe_open(path, "numpy", backend="pread"), path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))  # the library has checked it
            start = file.tell()
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except SafetensorError as error:
        raise LabError(f"{path} is damaged or cut short ({error}).") from error
    notes = header.pop("__metadata__", None) or {}
    return {
        name: Tensor(path, mapped, name, entry["dtype"], tuple(entry["shape"]), start + entry["data_offsets"][0])
        for name, entry in header.items()
    }, notes


def check_tensors(stored: dict[str, Tensor], expected: dict[str, Shape], path: Path) -> None:
    for names, fault in ((expected.keys() - stored, "lacks the"), (stored.keys() - expected, "holds the unknown")):
        if names:
            more = f" and {len(names) - 1} more" if len(names) > 1 else ""
            raise LabError(f"{path} {fault} tensor {min(names)}{more}, so it does not match its config.")
    for name, shape in expected.items():
        stored[name].check(shape)


def read_all(path: Path, expected: dict[str, Shape]) -> dict[str, Floats]:
    stored, _ = read_header(path)
    check_tensors(stored, expected, path)
    return {name: stored[name].read_finite() for name in expected}
