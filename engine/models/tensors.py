"""Reading safetensors files, for models trained here and elsewhere alike."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from ..arrays import Floats
from ..errors import LabError
from ..files import explaining
from ..transformer.weights import Shape

STORED_AS = {"F32": "<f4", "F16": "<f2", "F64": "<f8", "BF16": "<u2"}
CHUNK = 2**18  # numbers converted at a time, so that memory does not double


@dataclass(frozen=True)
class Stored:
    """Where a tensor lies.

    It is read straight into memory of our own. The library's copies cost a second pass, and on a mapped
    file's odd offsets NumPy would not use BLAS.
    """

    path: Path
    name: str
    kind: str
    shape: Shape
    offset: int

    def check(self, shape: Shape) -> None:
        if self.shape != shape:
            raise LabError(f"{self.path}: {self.name} has the shape {list(self.shape)}; the config says {list(shape)}.")
        if self.kind not in STORED_AS:
            raise LabError(f"{self.path}: {self.name} is stored as {self.kind}; only plain floats are supported.")

    def chunks(self) -> Iterator[Floats]:
        size = math.prod(self.shape)
        with explaining("read", self.path), self.path.open("rb") as file:
            file.seek(self.offset)
            for start in range(0, size, CHUNK):
                raw = np.fromfile(file, STORED_AS[self.kind], min(CHUNK, size - start))
                # A bfloat16 is the upper half of a float32.
                yield np.left_shift(raw, 16, dtype=np.uint32).view(np.float32) if self.kind == "BF16" else raw

    def read_into(self, flat: Floats) -> Floats:
        for index, chunk in enumerate(self.chunks()):
            flat[index * CHUNK : (index + 1) * CHUNK] = chunk
        return flat


def read_header(path: Path) -> tuple[dict[str, Stored], dict[str, str]]:
    """A file's tensors by name, and its notes."""
    if not path.is_file():
        raise LabError(f"The weights file {path} is missing.")
    try:
        with explaining("read", path), safe_open(path, "numpy", backend="pread"), path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))  # the library has checked it
            start = file.tell()
    except SafetensorError as error:
        raise LabError(f"{path} is damaged or cut short ({error}).") from error
    notes = header.pop("__metadata__", None) or {}
    return {
        name: Stored(path, name, entry["dtype"], tuple(entry["shape"]), start + entry["data_offsets"][0])
        for name, entry in header.items()
    }, notes


def check_tensors(stored: dict[str, Stored], expected: dict[str, Shape], path: Path) -> None:
    for names, fault in ((expected.keys() - stored, "lacks the"), (stored.keys() - expected, "holds the unknown")):
        if names:
            more = f" and {len(names) - 1} more" if len(names) > 1 else ""
            raise LabError(f"{path} {fault} tensor {min(names)}{more}, so it does not match its config.")
    for name, shape in expected.items():
        stored[name].check(shape)


def read_all(path: Path, expected: dict[str, Shape]) -> dict[str, Floats]:
    stored, _ = read_header(path)
    check_tensors(stored, expected, path)
    arrays = {n: stored[n].read_into(np.empty(math.prod(s), np.float32)).reshape(s) for n, s in expected.items()}
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise LabError(f"{path} is damaged: {name} holds a NaN or an infinity.")
    return arrays
