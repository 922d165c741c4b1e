"""Quantised weights, as GGUF files store them: small whole numbers, in blocks that share a scale.

Each function here takes blocks [count, bytes] to their weights [count, 32 or 256]. They define the types, and
`kernels/block_decoders.py` is tested against them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints

Bytes = NDArray[np.uint8]


def _half(blocks: Bytes, at: int) -> Floats:
    """The float16 at this byte of each block: [count, 1]."""
    return blocks[:, at : at + 2].copy().view(np.float16).astype(np.float32)


def _fields(packed: Bytes, bits: int, run: int) -> Bytes:
    """Each byte holds several fields. The lowest of a run of bytes come first, then their next ones, and so on."""
    runs = packed.reshape(len(packed), -1, 1, run)
    shifts = np.arange(0, 8, bits, dtype=np.uint8)[:, None]
    fields: Bytes = (runs >> shifts) & (2**bits - 1)
    return fields.reshape(len(packed), -1)


def _five_bits(high: Bytes, low: Bytes) -> Floats:
    return (_fields(high, 1, 1) << 4 | _fields(low, 4, 16)).astype(np.float32)


def q8_0(blocks: Bytes) -> Floats:
    return _half(blocks, 0) * blocks[:, 2:].view(np.int8)


def q4_0(blocks: Bytes) -> Floats:
    return _half(blocks, 0) * (_fields(blocks[:, 2:], 4, 16).astype(np.float32) - 8)


def q4_1(blocks: Bytes) -> Floats:
    return _half(blocks, 0) * _fields(blocks[:, 4:], 4, 16) + _half(blocks, 2)


def q5_0(blocks: Bytes) -> Floats:
    return _half(blocks, 0) * (_five_bits(blocks[:, 2:6], blocks[:, 6:]) - 16)


def q5_1(blocks: Bytes) -> Floats:
    return _half(blocks, 0) * _five_bits(blocks[:, 4:8], blocks[:, 8:]) + _half(blocks, 2)


def _in_eight_groups(blocks: Bytes, codes: Ints) -> Floats:
    """Each group of 32 has a scale and an offset of six bits, which are themselves scaled."""
    first = blocks[:, 4:8]
    second = blocks[:, 8:12]
    rest = blocks[:, 12:16]
    scales = _half(blocks, 0) * np.hstack([first & 63, (first >> 6 << 4) | (rest & 15)])
    offsets = _half(blocks, 2) * np.hstack([second & 63, (second >> 6 << 4) | (rest >> 4)])
    weights: Floats = scales.repeat(32, 1) * codes - offsets.repeat(32, 1)
    return weights


def q4_k(blocks: Bytes) -> Floats:
    return _in_eight_groups(blocks, _fields(blocks[:, 16:], 4, 32))


def q5_k(blocks: Bytes) -> Floats:
    return _in_eight_groups(blocks, _fields(blocks[:, 16:48], 1, 32) << 4 | _fields(blocks[:, 48:], 4, 32))


def q6_k(blocks: Bytes) -> Floats:
    """Each group of 16 has a scale of eight bits."""
    codes = _fields(blocks[:, 128:192], 2, 32) << 4 | _fields(blocks[:, :128], 4, 64)
    scales = _half(blocks, 208) * blocks[:, 192:208].view(np.int8)
    return scales.repeat(16, 1) * (codes.astype(np.float32) - 32)


class BlockType(NamedTuple):
    name: str
    number: int  # in a GGUF file
    weights: int  # in a block
    size: int  # its bytes
    define: Callable[[Bytes], Floats]

    def decode(self, stored: Bytes) -> Floats:
        """Rows of blocks to rows of weights."""
        with np.errstate(invalid="ignore"):  # a damaged scale gives NaN, which is reported where it shows
            return self.define(stored.reshape(-1, self.size)).reshape(*stored.shape[:-1], -1)


BLOCK_TYPES = {
    each.name: each
    for each in (
        BlockType("Q4_0", 2, 32, 18, q4_0),
        BlockType("Q4_1", 3, 32, 20, q4_1),
        BlockType("Q5_0", 6, 32, 22, q5_0),
        BlockType("Q5_1", 7, 32, 24, q5_1),
        BlockType("Q8_0", 8, 32, 34, q8_0),
        BlockType("Q4_K", 12, 256, 144, q4_k),
        BlockType("Q5_K", 13, 256, 176, q5_k),
        BlockType("Q6_K", 14, 256, 210, q6_k),
    )
}
