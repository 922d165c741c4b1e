"""A matrix of weights, kept in the form it was stored in."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints

# Numba has neither of the short floats, so their bits stand in arrays of integers.
FLOAT32, FLOAT16, BFLOAT16 = np.dtype(np.float32), np.dtype(np.int16), np.dtype(np.uint16)
ROWS_AT_ONCE = 2048


def widen(stored: NDArray[Any]) -> Floats:
    """Exactly the same numbers, as float32."""
    if stored.dtype == BFLOAT16:  # the upper half of a float32
        widened: Floats = np.left_shift(stored, 16, dtype=np.uint32, order="C").view(np.float32)
        return widened
    return np.require(stored.view(np.float16) if stored.dtype == FLOAT16 else stored, np.float32, ["C", "A"])


class Linear:
    """y = W x + bias. Row n of W is the direction that output n responds to. `Operations.project` multiplies."""

    def __init__(
        self, stored: NDArray[Any], bias: Floats | None = None, inputs_first: bool = False, order: Ints | None = None
    ) -> None:
        """`stored` is W, or with `inputs_first` its transpose. `order` picks W's rows from among other rows."""
        assert order is None or not inputs_first
        self.stored, self.bias, self.inputs_first = stored, bias, inputs_first
        outputs, self.inputs = stored.shape[::-1] if inputs_first else stored.shape
        self.order = np.arange(outputs) if order is None else order
        self.outputs = len(self.order)

    def rows(self, outputs: Ints | slice | int) -> Floats:
        """Some rows of W, as float32."""
        return widen((self.stored.T if self.inputs_first else self.stored)[self.order[outputs]])

    def row_blocks(self) -> Iterator[Floats]:
        """All rows of W as float32, a block at a time, so that there is never a copy of the whole."""
        return (self.rows(slice(first, first + ROWS_AT_ONCE)) for first in range(0, self.outputs, ROWS_AT_ONCE))

    def only(self, outputs: Ints) -> "Linear":
        """A copy of a few rows, in the stored type."""
        stored = (self.stored.T if self.inputs_first else self.stored)[self.order[outputs]]
        return Linear(np.ascontiguousarray(stored), None if self.bias is None else self.bias[outputs])

    @cached_property
    def matrix(self) -> Floats:
        """All of W, as float32. This is for small models: a large one has no room for such a copy."""
        return self.rows(slice(None))

    @property
    def unbiased(self) -> "Linear":
        return self if self.bias is None else Linear(self.stored, None, self.inputs_first)

    @property
    def transposed(self) -> "Linear":
        """The same weights, leading from the outputs back to the inputs, with no bias."""
        return Linear(self.stored, None, not self.inputs_first)
