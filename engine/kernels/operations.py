"""The operations of a transformer, done by the kernels."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy import ascontiguousarray, empty, float32

from ..arrays import Flags, Floats
from ..transformer.linear import BLOCKS, FLOAT32, Linear
from ..transformer.operations import Norm, Operations
from ..work import ignore
from . import elementwise
from .block_products import multiply_blocks, widen_blocks
from .compiling import BOARD, Compiled, array, kernel, telling
from .dot_products import multiply_rows
from .row_sums import BAND, multiply_columns
from .team import team

NO_BIAS = np.zeros(0, float32)
cached_kernel = cache(kernel)  # a second model compiles or loads nothing again


def _given(axes: int) -> Any:
    return array(float32, axes)


def _result(axes: int) -> Any:
    return array(float32, axes, writable=True)


def _by_rows(stored: np.dtype[Any]) -> Compiled:
    return cached_kernel(multiply_rows, BOARD, _given(2), array(stored, 2, "A"), array(np.intp, 1), _result(2))


def _by_columns(stored: np.dtype[Any]) -> Compiled:
    return cached_kernel(multiply_columns, BOARD, _given(4), array(stored, 4, "A"), _result(4))


class CompiledOperations(Operations):
    def __init__(self, stored_types: Collection[np.dtype[Any]], on_compile: Callable[[], object] = ignore) -> None:
        """The first time on a machine this takes some seconds, and calls `on_compile`."""
        flag = types.boolean
        number = types.float64
        vector = _given(1)
        with telling(on_compile):
            self._board = team().board
            self._by_rows = {stored: _by_rows(stored) for stored in stored_types if stored != BLOCKS}
            if BLOCKS in stored_types:
                rows, order = array(BLOCKS, 2, "A"), array(np.intp, 1)
                self._by_blocks = cached_kernel(multiply_blocks, BOARD, types.intp, _given(2), rows, order, _result(2))
                self._widen = cached_kernel(widen_blocks, types.intp, rows, _result(2))
            self._by_columns = {stored: _by_columns(stored) for stored in (*self._by_rows, FLOAT32)}
            self._normalise = cached_kernel(
                elementwise.normalise, BOARD, vector, vector, vector, flag, number, _result(1)
            )
            self._softmax = cached_kernel(
                elementwise.masked_softmax, BOARD, _given(4), number, array(bool, 3), _result(4)
            )
            self._rotate = cached_kernel(elementwise.rotate, _given(4), _given(2), _given(2), _result(4))
            self._activate = cached_kernel(elementwise.activate, BOARD, vector, types.int64, _result(1))

    def project(self, x: Floats, linear: Linear) -> Floats:
        rows = ascontiguousarray(x).reshape(-1, linear.inputs)
        stored = linear.stored
        y = empty((len(rows), linear.outputs), float32)
        if linear.blocks and linear.inputs_first:
            self._project_back(rows, linear.blocks.number, stored, y)
        elif linear.blocks:
            self._by_blocks(self._board(), linear.blocks.number, rows, stored, linear.order, y)
        elif linear.inputs_first:
            self._by_columns[stored.dtype](self._board(), rows[None, None], stored[None, None], y[None, None])
        else:
            self._by_rows[stored.dtype](self._board(), rows, stored, linear.order, y)
        if linear.bias is not None:
            y += linear.bias
        return y.reshape(*x.shape[:-1], -1)

    def _project_back(self, x: Floats, number: int, stored: Any, y: Floats) -> None:
        """Only analyses go backwards through quantised weights. Each band is widened, and summed as in `row_sums`."""
        band = empty((BAND, y.shape[1]), float32)
        for top in range(0, len(stored), BAND):
            rows = stored[top : top + BAND]
            self._widen(number, rows, band)
            sums = self.multiply(x[None, None, :, top : top + BAND], band[None, None, : len(rows)])[0, 0]
            y[:] = y + sums if top else sums

    def multiply(self, a: Floats, b: Floats) -> Floats:
        y = empty((*a.shape[:-1], b.shape[-1]), float32)
        self._by_columns[FLOAT32](self._board(), ascontiguousarray(a), b, y)
        return y

    def normalise(self, x: Floats, norm: Norm) -> Floats:
        y = empty(x.shape, float32)
        bias = NO_BIAS if norm.bias is None else norm.bias
        self._normalise(self._board(), x.ravel(), norm.gain, bias, norm.centred, norm.epsilon, y.ravel())
        return y

    def softmax(self, scores: Floats, scale: float, mask: Flags) -> Floats:
        weights = empty(scores.shape, float32)
        self._softmax(self._board(), scores, scale, ascontiguousarray(mask), weights)
        return weights

    def rotate(self, x: Floats, cos: Floats, sin: Floats) -> Floats:
        y = empty(x.shape, float32)
        self._rotate(x, cos, sin, y)
        return y

    def activate(self, x: Floats, name: str) -> Floats:
        y = empty(x.shape, float32)
        self._activate(self._board(), x.ravel(), elementwise.ACTIVATIONS.index(name), y.ravel())
        return y
