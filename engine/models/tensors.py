"""Reading safetensors files, for models trained here and elsewhere alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from ..arrays import Floats
from ..errors import LabError
from ..files import explaining
from ..transformer.weights import Shape

FLOAT_TYPES = ("F32", "F16", "BF16", "F64")


@contextmanager
def open_tensors(path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise LabError(f"The weights file {path} is missing.")
    try:
        # Read into aligned memory of our own: on a mapped file's odd offsets NumPy would not use BLAS.
        with explaining("read", path), safe_open(path, "numpy", backend="pread") as file:
            yield file
    except SafetensorError as error:
        raise LabError(f"{path} is damaged or cut short ({error}).") from error


def read_tensor(file: Any, name: str, shape: Shape, path: Path) -> Floats:
    stored = file.get_slice(name)
    if tuple(stored.get_shape()) != shape:
        raise LabError(f"{path}: {name} has the shape {stored.get_shape()}; the config says {list(shape)}.")
    if stored.get_dtype() not in FLOAT_TYPES:
        raise LabError(f"{path}: {name} is stored as {stored.get_dtype()}; only plain floats are supported.")
    if stored.get_dtype() == "BF16":
        import ml_dtypes  # noqa: F401  (teaches NumPy the type)
    array: Floats = file.get_tensor(name).astype(np.float32, copy=False)
    return array


def check_names(found: set[str], expected: set[str], path: Path) -> None:
    for names, fault in ((expected - found, "lacks the"), (found - expected, "holds the unknown")):
        if names:
            more = f" and {len(names) - 1} more" if len(names) > 1 else ""
            raise LabError(f"{path} {fault} tensor {min(names)}{more}, so it does not match its config.")


def read_all(path: Path, expected: dict[str, Shape]) -> dict[str, Floats]:
    with open_tensors(path) as file:
        check_names(set(file.keys()), set(expected), path)
        arrays = {name: read_tensor(file, name, shape, path) for name, shape in expected.items()}
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise LabError(f"{path} is damaged: {name} holds a NaN or an infinity.")
    return arrays
