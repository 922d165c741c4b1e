"""From weights as they are stored to vectors of float32. Every form widens exactly.

A decoder is given the address of a row and the index of a weight in it, and gives that weight and the next ones.
The kernels pick it by the array's type, so another type of float needs only another entry in `DECODERS`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .compiling import intrinsic
from .vectors import FLOAT, FLOATS, INT32, INT64, LANES, TILE_VECTORS, constants, pointer, read, vectors

INT16 = ir.IntType(16)


def float32(builder: Any, row: Any, index: Any, count: Any) -> Any:
    return read(builder, pointer(builder, row, index, FLOAT), FLOAT, count)


def float16(builder: Any, row: Any, index: Any, count: Any) -> Any:
    bits = read(builder, pointer(builder, row, index, INT16), INT16, count)
    return builder.fpext(builder.bitcast(bits, ir.VectorType(ir.HalfType(), LANES)), FLOATS)


def bfloat16(builder: Any, row: Any, index: Any, count: Any) -> Any:
    """It is the upper half of a float32."""
    bits = builder.zext(read(builder, pointer(builder, row, index, INT16), INT16, count), ir.VectorType(INT32, LANES))
    return builder.bitcast(builder.shl(bits, constants(INT32, [16] * LANES)), FLOATS)


DECODERS = {types.float32: float32, types.int16: float16, types.uint16: bfloat16}  # see `transformer/linear.py`


@intrinsic
def decode_down(_: Any, weights: Any, rows: Any, index: Any, count: Any) -> Any:
    """A vector from each row. Unless `count` is None, only so many weights are left in a row."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        decode = DECODERS[weights.dtype]
        left = None if count == types.none else arguments[3]
        rows = cgutils.unpack_tuple(builder, arguments[1])
        return cgutils.pack_array(builder, [decode(builder, row, arguments[2], left) for row in rows])

    return vectors(len(rows))(weights, rows, types.intp, count), build


@intrinsic
def decode_across(_: Any, weights: Any, row: Any, first: Any, count: Any) -> Any:
    """Four vectors from one row, likewise."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        decoded = []
        for step in (INT64(vector * LANES) for vector in range(TILE_VECTORS)):
            left = None if count == types.none else builder.sub(arguments[3], step)
            decoded.append(DECODERS[weights.dtype](builder, arguments[1], builder.add(arguments[2], step), left))
        return cgutils.pack_array(builder, decoded)

    return vectors(TILE_VECTORS)(weights, types.intp, types.intp, count), build
