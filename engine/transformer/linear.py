"""A matrix of weights, kept in the form it was stored in."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from .quantised import BlockType

FLOAT32 = np.dtype(np.float32)
# Numba has neither of the short floats, so their bits stand in arrays of integers.
FLOAT16 = np.dtype(np.int16)
BFLOAT16 = np.dtype(np.uint16)
BLOCKS = np.dtype(np.uint8)  # quantised weights stand in arrays of bytes
ROWS_AT_ONCE = 2048


def widen(stored: NDArray[Any], blocks: BlockType | None = None) -> Floats:
    """Exactly the same numbers, as float32."""
    if blocks:
        return blocks.decode(stored)
    if stored.dtype == BFLOAT16:  # the upper half of a float32
        widened: Floats = np.left_shift(stored, 16, dtype=np.uint32, order="C").view(np.float32)
        return widened
    return np.require(stored.view(np.float16) if stored.dtype == FLOAT16 else stored, np.float32, ["C", "A"])


class Linear:
    """y = W x + bias. Row n of W is the direction that output n responds to. `Operations.project` multiplies."""

    def __init__(
        self,
        stored: NDArray[Any],
        bias: Floats | None = None,
        inputs_first: bool = False,
        order: Ints | None = None,
        blocks: BlockType | None = None,
    ) -> None:
        """`stored` is W, or with `inputs_first` its transpose. `order` picks W's rows from among other rows.

        With `blocks`, each row of `stored` is the bytes of its quantised blocks.
        """
        assert order is None or not inputs_first
        self.stored = stored
        self.bias = bias
        self.inputs_first = inputs_first
        self.blocks = blocks
        shape = (len(stored), stored.shape[1] // blocks.size * blocks.weights) if blocks else stored.shape
        outputs, self.inputs = shape[::-1] if inputs_first else shape
        self.order = np.arange(outputs) if order is None else order
        self.outputs = len(self.order)

    def rows(self, outputs: Ints | slice | int) -> Floats:
        """Some rows of W, as float32."""
        return widen(self._stored_rows(outputs), self.blocks)

    def _stored_rows(self, outputs: Ints | slice | int) -> NDArray[Any]:
        assert not (self.blocks and self.inputs_first), "blocks can only be read along their rows"
        rows: NDArray[Any] = (self.stored.T if self.inputs_first else self.stored)[self.order[outputs]]
        return rows

    def row_blocks(self) -> Iterator[Floats]:
        """All rows of W as float32, a block at a time, so that there is never a copy of the whole."""
        return (self.rows(slice(first, first + ROWS_AT_ONCE)) for first in range(0, self.outputs, ROWS_AT_ONCE))

    def only(self, outputs: Ints) -> "Linear":
        """A copy of a few rows, in the stored type."""
        stored = np.ascontiguousarray(self._stored_rows(outputs))
        return Linear(stored, None if self.bias is None else self.bias[outputs], blocks=self.blocks)

    @cached_property
    def matrix(self) -> Floats:
        """All of W, as float32. This is for small models: a large one has no room for such a copy."""
        return self.rows(slice(None))

    @property
    def unbiased(self) -> "Linear":
        order = None if self.inputs_first else self.order
        return Linear(self.stored, None, self.inputs_first, order, self.blocks) if self.bias is not None else self

    @property
    def transposed(self) -> "Linear":
        """The same weights, leading from the outputs back to the inputs, with no bias."""
        assert self.inputs_first or self.outputs == len(self.stored), "picked rows cannot be turned"
        return Linear(self.stored, None, not self.inputs_first, blocks=self.blocks)
