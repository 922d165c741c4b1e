"""A GGUF file's header: its metadata, and where each tensor lies. Every count and offset is checked first."""

import math
import mmap
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ....errors import LabError, excerpt
from ....files import explaining
from ....transformer.quantised import BLOCK_TYPES
from ...tensors import Tensor

MAGIC = b"GGUF"
# A value's type in the file, and its code for `struct`.
NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
STRING, ARRAY = 8, 9
TYPES = {0: "F32", 1: "F16", 30: "BF16"} | {kind.number: kind.name for kind in BLOCK_TYPES.values()}
OTHER_TYPES = {
    9: "Q8_1", 10: "Q2_K", 11: "Q3_K", 15: "Q8_K", 16: "IQ2_XXS", 17: "IQ2_XS", 18: "IQ3_XXS", 19: "IQ1_S",
    20: "IQ4_NL", 21: "IQ3_S", 22: "IQ2_S", 23: "IQ4_XS", 24: "I8", 25: "I16", 26: "I32", 27: "I64", 28: "F64",
    29: "IQ1_M", 34: "TQ1_0", 35: "TQ2_0", 39: "MXFP4", 40: "NVFP4", 41: "Q1_0",
}  # fmt: skip
MOST_ENTRIES, MOST_ITEMS, LONGEST_TEXT = 2**16, 2**22, 2**26
PART = re.compile(r"(.*)-(\d{5})-of-(\d{5})\.gguf", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Header:
    paths: list[Path]
    metadata: dict[str, Any]  # an array is a list
    tensors: dict[str, Tensor]


class _Reader:
    def __init__(self, path: Path, file: mmap.mmap, reads_lists: bool) -> None:
        self.path = path
        self.file = file
        self.position = len(MAGIC)
        self._reads_lists = reads_lists

    def refuse(self, fault: str) -> NoReturn:
        raise LabError(f"{self.path} is damaged: {fault}.")

    def take(self, size: int) -> bytes:
        if self.position + size > len(self.file):
            raise LabError(f"{self.path} is cut short or damaged: its header runs past its end. Fetch it again.")
        self.position += size
        return self.file[self.position - size : self.position]

    def number(self, code: str) -> Any:
        return struct.unpack(f"<{code}", self.take(struct.calcsize(f"<{code}")))[0]

    def count(self, what: str, most: int, code: str = "Q") -> int:
        count: int = self.number(code)
        if count > most:
            self.refuse(f"it claims {count:,} {what}")
        return count

    def text(self) -> str:
        return self.take(self.count("bytes for one text", LONGEST_TEXT)).decode(errors="replace")

    def texts(self, count: int) -> list[str]:
        """A vocabulary has up to a million, so this loop makes no calls of its own."""
        file = self.file
        position = self.position
        length_at = struct.Struct("<Q").unpack_from
        texts = []
        try:
            for _ in range(count):
                start = position + 8
                position = start + length_at(file, position)[0]
                if self._reads_lists and position - start < LONGEST_TEXT:
                    texts.append(file[start:position].decode(errors="replace"))
        except (struct.error, OverflowError):
            position = len(file) + 1
        self.position = position
        self.take(0)  # it refuses a position past the end
        return texts

    def value(self, kind: int) -> Any:
        if kind == STRING:
            return self.text()
        if kind in NUMBERS:
            return self.number(NUMBERS[kind])
        item = self.number("I") if kind == ARRAY else kind
        if item not in (STRING, *NUMBERS):
            self.refuse(f"its metadata holds a value of the unknown type {item}")
        count = self.count("items for one list", MOST_ITEMS)
        if item == STRING:
            return self.texts(count)
        code = f"<{NUMBERS[item]}"
        with np.errstate(invalid="ignore"):
            return np.frombuffer(self.take(count * struct.calcsize(code)), code).tolist()

    def tensor(self) -> tuple[str, tuple[int, ...], int, int]:
        name = self.text()
        shape = [self.count(f"rows or columns for {excerpt(name)}", 2**32) for _ in range(self.count("axes", 4, "I"))]
        return name, tuple(reversed(shape)), self.number("I"), self.number("Q")


def is_gguf(path: Path) -> bool:
    """By its name, or by its first bytes, since Ollama's files have no suffix."""
    if path.suffix.lower() == ".gguf" or not path.is_file():
        return path.suffix.lower() == ".gguf" and not path.is_dir()
    with explaining("read", path), path.open("rb") as file:
        return re.match(rb"GGUF[\x00-\x08]", file.read(5)) is not None


def _mapped(path: Path) -> mmap.mmap:
    with explaining("read", path), path.open("rb") as file:
        if (opening := file.read(len(MAGIC))) != MAGIC:
            what = {b"": "is empty", b"vers": "is only a Git LFS pointer to the model"}.get(opening, "is no GGUF file")
            raise LabError(f"{path} {what}.")
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _read_one(path: Path, with_vocabulary: bool) -> Header:
    reader = _Reader(path, _mapped(path), with_vocabulary)
    if (version := reader.number("I")) not in (2, 3):
        fault = "is for big-endian machines" if version and version % 2**24 == 0 else f"has GGUF version {version}"
        raise LabError(f"{path} {fault}. Only little-endian files of versions 2 and 3 are read.")
    tensor_count = reader.count("tensors", MOST_ENTRIES)
    entry_count = reader.count("metadata entries", MOST_ENTRIES)
    metadata = {}
    for _ in range(entry_count):
        key = reader.text()
        metadata[key] = reader.value(reader.number("I"))
    entries = [reader.tensor() for _ in range(tensor_count)]
    alignment = metadata.get("general.alignment", 32)
    if type(alignment) is not int or not 0 < alignment <= 2**20:
        reader.refuse(f"its alignment is {excerpt(str(alignment))}")
    start = math.ceil(reader.position / alignment) * alignment
    tensors = {}
    for name, shape, number, offset in entries:
        kind = TYPES.get(number) or OTHER_TYPES.get(number) or f"type {number}"
        if name in tensors or not math.prod(shape) or not shape:
            reader.refuse(f"the tensor {excerpt(name)} is empty, or there twice")
        if kind in BLOCK_TYPES and shape[-1] % BLOCK_TYPES[kind].weights:
            reader.refuse(f"the rows of {excerpt(name)} are no whole number of {kind} blocks")
        tensor = tensors[name] = Tensor(path, reader.file, name, kind, shape, start + offset)
        if number in TYPES and (end := tensor.offset + tensor.size) > len(reader.file):
            raise LabError(
                f"{path} is cut short: {excerpt(name)} ends at byte {end:,} of {len(reader.file):,}. Fetch it again."
            )
    return Header([path], metadata, tensors)


def parts_of(path: Path) -> list[Path]:
    """Given any part of a split model, all of them."""
    if not (part := PART.fullmatch(path.name)):
        return [path]
    return [
        path.with_name(f"{part[1]}-{index:05}-of-{part[3]}{path.suffix}")
        for index in range(1, max(int(part[3]), 1) + 1)
    ]


def read_gguf(path: Path, with_vocabulary: bool = True) -> Header:
    """Without the vocabulary, its lists of texts are left empty, which is quicker."""
    paths = parts_of(path)
    if missing := next((each for each in paths if not each.exists()), None):
        split = f" The model is split into {len(paths)} files." if len(paths) > 1 else ""
        raise LabError(f"{missing} is missing.{split}")
    first, *others = (_read_one(each, with_vocabulary) for each in paths)
    if (count := first.metadata.get("split.count") or 1) != len(paths):
        raise LabError(
            f"{path} is one of {excerpt(str(count))[1:-1]} parts. They must be named like NAME-00001-of-00003.gguf."
        )
    tensors = {name: tensor for part in (first, *others) for name, tensor in part.tensors.items()}
    return Header(paths, first.metadata, tensors)
