"""Running along rows of quantised blocks. The type is given by its number, so one kernel serves all of them."""

from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..transformer.quantised import BLOCK_TYPES, BlockType
from .block_decoders import BLOCK_DECODERS, Block
from .compiling import intrinsic
from .vectors import CACHE_LINE, FLOAT, FLOATS, INT32, INT64, LANES, call, constants, fetch, pointer, read, vectors


def _decoded(builder: Any, kind: BlockType, address: Any) -> Iterator[Any]:
    """A block's weights, a register at a time."""
    for sixteen in BLOCK_DECODERS[kind.name](Block(builder, address)):
        for first in range(0, 16, LANES):
            yield builder.shuffle_vector(sixteen, sixteen, constants(INT32, range(first, first + LANES)))


def _for_each_block(
    builder: Any, number: Any, start: Any, stop: Any, body: Callable[[BlockType, Any, Any], None]
) -> None:
    """A loop over the weights from `start` to `stop`. `body` is given the type, the first weight and the first byte."""
    after = builder.append_basic_block()
    switch = builder.switch(number, after)
    for kind in BLOCK_TYPES.values():
        switch.add_case(INT64(kind.number), case := builder.append_basic_block())
        builder.position_at_end(case)
        first, end = (builder.sdiv(each, INT64(kind.weights)) for each in (start, stop))
        with cgutils.for_range(builder, end, first) as loop:
            body(kind, builder.mul(loop.index, INT64(kind.weights)), builder.mul(loop.index, INT64(kind.size)))
        builder.branch(after)
    builder.position_at_end(after)


def _fetch_block(builder: Any, kind: BlockType, address: Any) -> None:
    for line in range(0, kind.size, CACHE_LINE):
        fetch(builder, builder.add(address, INT64(line)))


@intrinsic
def dot_rows(_: Any, number: Any, x_row: Any, w_rows: Any, later_rows: Any, width: Any) -> Any:
    """For each row of w, the vector of sums of its products with one row of x. Meanwhile later rows are fetched."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        number, x_row, rows, later, width = arguments
        rows = cgutils.unpack_tuple(builder, rows)
        later = cgutils.unpack_tuple(builder, later)
        sums = [cgutils.alloca_once_value(builder, ir.Constant(FLOATS, None)) for _ in rows]

        def add_block(kind: BlockType, weight: Any, byte: Any) -> None:
            for row in later:
                _fetch_block(builder, kind, builder.add(row, byte))
            decoded = zip(*(_decoded(builder, kind, builder.add(row, byte)) for row in rows), strict=True)
            for index, weights in enumerate(decoded):
                x = read(builder, pointer(builder, x_row, builder.add(weight, INT64(index * LANES)), FLOAT), FLOAT)
                for total, w in zip(sums, weights, strict=True):
                    builder.store(call(builder, f"llvm.fma.v{LANES}f32", FLOATS, [x, w, builder.load(total)]), total)

        _for_each_block(builder, number, INT64(0), width, add_block)
        return cgutils.pack_array(builder, [builder.load(total) for total in sums])

    return vectors(len(w_rows))(types.intp, types.intp, w_rows, later_rows, types.intp), build


@intrinsic
def widen_row(_: Any, number: Any, row: Any, later_row: Any, start: Any, stop: Any, target: Any) -> Any:
    """Weight k of a row, for k from `start` to `stop`, becomes float k from the address `target`."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        number, row, later_row, start, stop, target = arguments

        def store_block(kind: BlockType, weight: Any, byte: Any) -> None:
            _fetch_block(builder, kind, builder.add(later_row, byte))
            for index, w in enumerate(_decoded(builder, kind, builder.add(row, byte))):
                place = pointer(builder, target, builder.add(weight, INT64(index * LANES)), FLOAT)
                builder.store(w, builder.bitcast(place, FLOATS.as_pointer()), align=1)

        _for_each_block(builder, number, start, stop, store_block)

    return types.none(*[types.intp] * 6), build
