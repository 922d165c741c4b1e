"""Vectors of float32 for Numba, which LLVM maps to AVX-512, AVX2 or NEON registers.

The functions here work on tuples of vectors, one for each row of a tile. A tuple's length is known when the code
is compiled, so the loops over it are unrolled and its vectors stay in registers. Rows are given by their addresses.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, register_model

from .compiling import intrinsic

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]  # of the processor that Numba compiles for
LANES = 16 if "+avx512f" in _FEATURES else 8
# A tile is so many rows of x by four vectors. Its sums must fit in the registers: 32 with AVX-512, else 16.
TILE_ROWS = 6 if LANES == 16 else 3
TILE_VECTORS = 4
CACHE_LINE = 64
FLOAT = ir.FloatType()
INT32 = ir.IntType(32)
INT64 = ir.IntType(64)
FLOATS = ir.VectorType(FLOAT, LANES)


class Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(f"Vector{LANES}")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, FLOATS)  # type: ignore[no-untyped-call]


def vectors(count: int) -> Any:
    return types.UniTuple(Vector(), count)


def constants(kind: Any, values: Sequence[int]) -> Any:
    return ir.Constant(ir.VectorType(kind, len(values)), list(values))


def call(builder: Any, name: str, result: Any, arguments: Sequence[Any]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def pointer(builder: Any, address: Any, index: Any, item: Any) -> Any:
    return builder.gep(builder.inttoptr(address, item.as_pointer()), [index])


def in_every_lane(builder: Any, value: Any, lanes: int = LANES) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(value.type, lanes), None), value, INT32(0))
    return builder.shuffle_vector(first, first, constants(INT32, [0] * lanes))


def _first_lanes(builder: Any, count: Any, lanes: int) -> Any:
    limit = in_every_lane(builder, builder.trunc(count, INT32), lanes)
    return builder.icmp_signed("<", constants(INT32, range(lanes)), limit)


def read(builder: Any, at: Any, item: Any, count: Any = None) -> Any:
    """LANES items from any byte. With a count, only so many are touched, and the other lanes are 0."""
    kind = ir.VectorType(item, LANES)
    at = builder.bitcast(at, kind.as_pointer())
    if count is None:
        return builder.load(at, align=1)
    name = f"llvm.masked.load.v{LANES}{item.intrinsic_name}.p0"
    return call(builder, name, kind, [at, INT32(1), _first_lanes(builder, count, LANES), ir.Constant(kind, None)])


def _write(builder: Any, at: Any, value: Any, count: Any) -> None:
    """The first `count` lanes. A masked store is slow on some processors, so a whole one goes without."""
    lanes = value.type.count
    at = builder.bitcast(at, value.type.as_pointer())
    with builder.if_else(builder.icmp_signed(">=", count, INT64(lanes)), likely=True) as (whole, partial):
        with whole:
            builder.store(value, at, align=1)
        with partial:
            mask = _first_lanes(builder, count, lanes)
            call(builder, f"llvm.masked.store.v{lanes}f32.p0", ir.VoidType(), [value, at, INT32(1), mask])


def _across(builder: Any, first: Any, count: Any) -> list[tuple[Any, Any]]:
    """For each vector across a tile: the index of its first number, and how many numbers are left from there."""
    steps = [INT64(vector * LANES) for vector in range(TILE_VECTORS)]
    return [(builder.add(first, step), builder.sub(count, step)) for step in steps]


def rows_at_once(count: int) -> Any:
    """A function that gives the addresses of `count` rows of a matrix. Past `last`, that row is repeated."""

    @intrinsic
    def addresses(_: Any, matrix: Any, first: Any, last: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array = context.make_array(matrix)(context, builder, arguments[0])
            _, first, last = arguments
            start = builder.ptrtoint(array.data, INT64)
            stride = builder.extract_value(array.strides, 0)
            rows = [builder.add(first, INT64(row)) for row in range(count)]
            rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
            return cgutils.pack_array(builder, [builder.add(start, builder.mul(row, stride)) for row in rows])

        return types.UniTuple(types.intp, count)(matrix, types.intp, types.intp), build

    return addresses


one_row, tile_of_rows = rows_at_once(1), rows_at_once(TILE_ROWS)


@intrinsic
def zeros(_: Any, rows: Any) -> Any:
    """The sums of a tile."""

    def build(_: Any, builder: Any, *__: Any) -> Any:
        return cgutils.pack_array(builder, [ir.Constant(FLOATS, None)] * (len(rows) * TILE_VECTORS))

    return vectors(len(rows) * TILE_VECTORS)(rows), build


@intrinsic
def put_aside(_: Any, address: Any, sums: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        builder.store(arguments[1], builder.inttoptr(arguments[0], arguments[1].type.as_pointer()))

    return types.none(types.intp, sums), build


@intrinsic
def take_up(_: Any, address: Any, rows: Any) -> Any:
    """The sums of a tile that were put aside."""
    sums = vectors(len(rows) * TILE_VECTORS)

    def build(context: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], context.get_value_type(sums).as_pointer()))

    return sums(types.intp, rows), build


@intrinsic
def load_down(_: Any, rows: Any, index: Any) -> Any:
    """A vector from each row."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        places = [pointer(builder, row, arguments[1], FLOAT) for row in cgutils.unpack_tuple(builder, arguments[0])]
        return cgutils.pack_array(builder, [read(builder, place, FLOAT) for place in places])

    return vectors(len(rows))(rows, types.intp), build


@intrinsic
def broadcast_down(_: Any, rows: Any, index: Any) -> Any:
    """One number from each row, in every lane."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        places = [pointer(builder, row, arguments[1], FLOAT) for row in cgutils.unpack_tuple(builder, arguments[0])]
        return cgutils.pack_array(builder, [in_every_lane(builder, builder.load(place)) for place in places])

    return vectors(len(rows))(rows, types.intp), build


@intrinsic
def load_tile(_: Any, rows: Any, first: Any, count: Any) -> Any:
    """Four vectors from each row, of which `count` numbers are real."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, arguments[0])
        across = _across(builder, *arguments[1:])
        loaded = [read(builder, pointer(builder, row, at, FLOAT), FLOAT, left) for row in rows for at, left in across]
        return cgutils.pack_array(builder, loaded)

    return vectors(len(rows) * TILE_VECTORS)(rows, types.intp, types.intp), build


@intrinsic
def store_tile(_: Any, rows: Any, first: Any, count: Any, tile: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        rows = cgutils.unpack_tuple(builder, arguments[0])
        across = _across(builder, *arguments[1:3])
        places = [(pointer(builder, row, at, FLOAT), left) for row in rows for at, left in across]
        for (place, left), value in zip(places, cgutils.unpack_tuple(builder, arguments[3]), strict=True):
            _write(builder, place, value, left)

    return types.none(rows, types.intp, types.intp, tile), build


@intrinsic
def add_products(_: Any, sums: Any, down: Any, across: Any) -> Any:
    """sums[i, j] + down[i] × across[j], each rounded once."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        sums, down, across = (cgutils.unpack_tuple(builder, argument) for argument in arguments)
        terms = zip(((a, b) for a in down for b in across), sums, strict=True)
        added = [call(builder, f"llvm.fma.v{LANES}f32", FLOATS, [a, b, total]) for (a, b), total in terms]
        return cgutils.pack_array(builder, added)

    return sums(sums, down, across), build


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        pairs = zip(*(cgutils.unpack_tuple(builder, argument) for argument in arguments), strict=True)
        return cgutils.pack_array(builder, [builder.fadd(*pair) for pair in pairs])

    return a(a, b), build


def _fold(builder: Any, four: Sequence[Any]) -> Any:
    """The totals of four vectors as one short vector. Each is summed by adding its halves, again and again."""

    def halved(a: Any, b: Any, size: int, lanes: int) -> Any:
        lower = [lane for lane in range(lanes) if lane % size < size // 2]
        halves = (constants(INT32, [lane + shift for lane in lower]) for shift in (0, size // 2))
        return builder.fadd(*(builder.shuffle_vector(a, b, half) for half in halves))

    pairs = halved(four[0], four[1], LANES, 2 * LANES), halved(four[2], four[3], LANES, 2 * LANES)
    totals = halved(*pairs, LANES // 2, 2 * LANES)
    while (lanes := totals.type.count) > len(four):
        totals = halved(totals, totals, lanes // len(four), lanes)
    return totals


@intrinsic
def store_totals(_: Any, rows: Any, first: Any, count: Any, sums: Any) -> Any:
    """Sum the lanes of each vector of a tile. That gives four numbers for each row, of which `count` are stored."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        sums = cgutils.unpack_tuple(builder, arguments[3])
        for index, row in enumerate(cgutils.unpack_tuple(builder, arguments[0])):
            totals = _fold(builder, sums[index * TILE_VECTORS : (index + 1) * TILE_VECTORS])
            _write(builder, pointer(builder, row, arguments[1], FLOAT), totals, arguments[2])

    return types.none(rows, types.intp, types.intp, sums), build


def fetch(builder: Any, address: Any) -> None:
    at = builder.inttoptr(address, ir.IntType(8).as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), [at, INT32(0), INT32(3), INT32(1)])


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Ask for the cache line at an address, which need not be a valid one."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        fetch(builder, arguments[0])

    return types.none(types.intp), build


def stack_space(size: int) -> Any:
    """A function that gives the address of `size` floats on the calling thread's stack."""

    @intrinsic
    def allocate(_: Any) -> Any:
        def build(_: Any, builder: Any, *__: Any) -> Any:
            with builder.goto_entry_block():
                space = builder.alloca(ir.ArrayType(FLOAT, size))
            space.align = 64
            return builder.ptrtoint(space, INT64)

        return types.intp(), build

    return allocate
