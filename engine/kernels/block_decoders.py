"""From a quantised block to its weights, sixteen at a time. `transformer/quantised.py` has the same in NumPy.

A decoder writes LLVM's instructions. Wherever it fuses a product and a sum, the product is exact, so the bits agree.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from .vectors import FLOAT, INT32, INT64, LANES, call, constants, in_every_lane

INT8, INT16 = ir.IntType(8), ir.IntType(16)
WORDS = ir.VectorType(INT32, 16)
FLOATS = ir.VectorType(FLOAT, 16)


class Block:
    """The block at an address, and the steps that its decoders have in common."""

    def __init__(self, builder: Any, address: Any) -> None:
        self.builder, self._address = builder, address

    def read(self, at: int, kind: Any) -> Any:
        return self.builder.load(
            self.builder.inttoptr(self.builder.add(self._address, INT64(at)), kind.as_pointer()), align=1
        )

    def half(self, at: int) -> Any:
        """A float16, in every lane."""
        halves = self.builder.bitcast(
            in_every_lane(self.builder, self.read(at, INT16), 16), ir.VectorType(ir.HalfType(), 16)
        )
        return self.builder.fpext(halves, FLOATS)

    def words(self, at: int, signed: bool = False) -> Any:
        """Sixteen bytes, each in a lane of its own."""
        return (self.builder.sext if signed else self.builder.zext)(self.read(at, ir.VectorType(INT8, 16)), WORDS)

    def field(self, packed: Any, shift: int | Sequence[int], mask: int | Sequence[int]) -> Any:
        """Shifted right, or left if `shift` is below 0, and masked. Both may differ from lane to lane."""
        item, lanes = packed.type.element, packed.type.count
        shifts, masks = ([each] * lanes if isinstance(each, int) else each for each in (shift, mask))
        move = self.builder.shl if shifts[0] < 0 else self.builder.lshr
        return self.builder.and_(move(packed, constants(item, list(map(abs, shifts)))), constants(item, masks))

    def weights(self, codes: Any, scale: Any, zero: int = 0, offset: Any = None) -> Any:
        """scale × (code − zero) + offset"""
        values = self.builder.sitofp(self.builder.sub(codes, constants(INT32, [zero] * 16)), FLOATS)
        if offset is None:
            return self.builder.fmul(scale, values)
        return call(self.builder, "llvm.fma.v16f32", FLOATS, [scale, values, offset])

    def nibbles(self, packed: Sequence[Any], shift: int, scale: Any, zero: int = 0, offset: Any = None) -> list[Any]:
        """The same for codes of four bits. AVX-512 can look all sixteen values up in one register."""
        if LANES < 16:
            return [self.weights(self.field(each, shift, 15), scale, zero, offset) for each in packed]
        table = self.weights(constants(INT32, range(16)), scale, zero, offset)
        codes = (self.field(each, shift, -1) for each in packed)  # only the lowest four bits count
        return [call(self.builder, "llvm.x86.avx512.permvar.sf.512", FLOATS, [table, each]) for each in codes]

    def with_fifth_bit(self, codes: Any, is_set: Any) -> Any:
        return self.builder.select(is_set, self.builder.or_(codes, constants(INT32, [16] * 16)), codes)

    def put_aside(self, vector: Any, piece: Any) -> Callable[[int], Any]:
        """Gives a function that reads its pieces back. That is cheaper than to shuffle them out of a register."""
        place = cgutils.alloca_once(self.builder, vector.type)
        self.builder.store(vector, place)
        pieces = self.builder.bitcast(place, piece.as_pointer())
        hidden = self.builder.asm(ir.FunctionType(pieces.type, [pieces.type]), "", "=r,0", [pieces], False)
        return lambda index: self.builder.load(self.builder.gep(hidden, [INT64(index)]), align=1)

    def lanes_of(self, vector: Any) -> Callable[[int], Any]:
        """A function that gives one of its lanes in every lane."""
        lane = self.put_aside(vector, FLOAT)
        return lambda index: in_every_lane(self.builder, lane(index), 16)


def q8_0(block: Block) -> Iterator[Any]:
    scale = block.half(0)
    return (block.weights(block.words(at, signed=True), scale) for at in (2, 18))


def _four_bits(block: Block, at: int, zero: int, offset: Any) -> Iterator[Any]:
    scale = block.half(0)
    packed = block.words(at)
    return (block.nibbles([packed], shift, scale, zero, offset)[0] for shift in (0, 4))


def _five_bits(block: Block, at: int, zero: int, offset: Any) -> Iterator[Any]:
    scale = block.half(0)
    packed = block.words(at + 4)
    for half in range(2):
        is_set = block.builder.bitcast(block.read(at + 2 * half, INT16), ir.VectorType(ir.IntType(1), 16))
        yield block.weights(block.with_fifth_bit(block.field(packed, 4 * half, 15), is_set), scale, zero, offset)


def q4_0(block: Block) -> Iterator[Any]:
    return _four_bits(block, 2, 8, None)


def q4_1(block: Block) -> Iterator[Any]:
    return _four_bits(block, 4, 0, block.half(2))


def q5_0(block: Block) -> Iterator[Any]:
    return _five_bits(block, 2, 16, None)


def q5_1(block: Block) -> Iterator[Any]:
    return _five_bits(block, 4, 0, block.half(2))


def _eight_groups(block: Block) -> Callable[[int], Any]:
    """The groups' scales are its lanes 0 to 7, and their offsets 8 to 15."""
    builder = block.builder
    packed = block.words(0)

    def picked(*starts: int) -> Any:
        return builder.shuffle_vector(
            packed, packed, constants(INT32, [start + at for start in starts for at in range(4)])
        )

    def by_fours(*values: int) -> list[int]:
        return [value for value in values for _ in range(4)]

    low = block.field(picked(4, 12, 8, 12), by_fours(0, 0, 0, 4), by_fours(63, 15, 63, 15))
    high = block.field(picked(4, 4, 8, 8), 2, by_fours(0, 48, 0, 48))
    both = builder.fpext(
        builder.bitcast(block.read(0, ir.VectorType(INT16, 4)), ir.VectorType(ir.HalfType(), 4)),
        ir.VectorType(FLOAT, 4),
    )
    factors = builder.shuffle_vector(both, builder.fneg(both), constants(INT32, by_fours(0, 0, 5, 5)))
    return block.lanes_of(block.weights(builder.or_(low, high), factors))


def q4_k(block: Block) -> Iterator[Any]:
    lane = _eight_groups(block)
    for pair in range(4):
        packed = [block.words(16 + 32 * pair + at) for at in (0, 16)]
        for group, shift in ((2 * pair, 0), (2 * pair + 1, 4)):
            yield from block.nibbles(packed, shift, lane(group), offset=lane(8 + group))


def q5_k(block: Block) -> Iterator[Any]:
    lane = _eight_groups(block)
    high = [block.words(at) for at in (16, 32)]
    for group in range(8):
        for half in range(2):
            low = block.field(block.words(48 + 32 * (group // 2) + 16 * half), 4 * (group % 2), 15)
            is_set = block.builder.icmp_unsigned("!=", block.field(high[half], 0, 1 << group), ir.Constant(WORDS, None))
            yield block.weights(block.with_fifth_bit(low, is_set), lane(group), offset=lane(8 + group))


def q6_k(block: Block) -> Iterator[Any]:
    """The bits of 64 weights are put together at once, four to a lane."""
    builder = block.builder
    each_byte = 0x01010101
    wide = ir.VectorType(INT8, 64)
    scale = block.lanes_of(block.weights(block.words(192, signed=True), block.half(208)))
    for quarter in range(4):
        half, upper = divmod(quarter, 2)
        high = block.read(128 + 32 * half, ir.VectorType(INT32, 8))
        high = builder.shuffle_vector(high, high, constants(INT32, [*range(8)] * 2))
        high = block.field(high, [0] * 8 + [2] * 8 if upper else [-4] * 8 + [-2] * 8, 48 * each_byte)
        codes = builder.or_(high, block.field(block.read(64 * half, WORDS), 4 * upper, 15 * each_byte))
        codes = builder.sub(builder.bitcast(codes, wide), constants(INT8, [32] * 64))
        sixteen = block.put_aside(codes, ir.VectorType(INT8, 16))
        for index in range(4):
            yield block.weights(builder.sext(sixteen(index), WORDS), scale(4 * quarter + index))


BLOCK_DECODERS = {
    "Q4_0": q4_0,
    "Q4_1": q4_1,
    "Q5_0": q5_0,
    "Q5_1": q5_1,
    "Q8_0": q8_0,
    "Q4_K": q4_k,
    "Q5_K": q5_k,
    "Q6_K": q6_k,
}
