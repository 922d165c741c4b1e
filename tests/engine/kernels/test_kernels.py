"""Each kernel against float64 or its NumPy definition, on any shape. `test_processors.py` runs this again for AVX2."""

import ctypes
import mmap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from llmlab.engine import set_threads
from llmlab.engine.kernels.operations import CompiledOperations
from llmlab.engine.transformer.activations import ACTIVATIONS
from llmlab.engine.transformer.linear import BFLOAT16, BLOCKS, FLOAT16, FLOAT32, Linear, widen
from llmlab.engine.transformer.operations import Norm, Operations
from llmlab.engine.transformer.quantised import BLOCK_TYPES

KERNELS, NUMPY = CompiledOperations([FLOAT32, FLOAT16, BFLOAT16, BLOCKS]), Operations()
sizes = st.one_of(st.integers(1, 20), st.integers(1, 300))


@pytest.fixture(autouse=True)
def three_threads():
    set_threads(3)
    yield
    set_threads(None)


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def stored_as(kind, weights):
    """The stored form, and its exact values."""
    if kind == BFLOAT16:
        bits = (weights.view(np.uint32) >> 16).astype(np.uint16)
        return bits, (bits.astype(np.uint32) * 2**16).view(np.float32)
    narrow = weights.astype(np.float16 if kind == FLOAT16 else np.float32)
    return narrow.view(kind), narrow.astype(np.float32)


def before_a_forbidden_page(array):
    """A copy that ends where the mapping does, as a file's last tensor may. Reading past it kills the process."""
    size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + size), mmap.PAGESIZE, 0) == 0
    copy = memory[size - array.nbytes : size].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@pytest.mark.parametrize("kind", [FLOAT32, FLOAT16, BFLOAT16])
@pytest.mark.parametrize("inputs_first", [False, True])
@given(sizes, sizes, sizes)
@example(30, 11_000, 9)  # more of x than is taken at once
@example(7, 1100, 37)  # sums that are put aside between stretches, in several parts
def test_a_product_is_right_and_has_the_same_bits_alone_narrow_or_wide(kind, inputs_first, rows, inputs, outputs):
    stored, exact = stored_as(kind, normal(inputs, outputs) if inputs_first else normal(outputs, inputs))
    x, linear = normal(1, rows, inputs)[0], Linear(before_a_forbidden_page(stored), None, inputs_first)
    y = KERNELS.project(before_a_forbidden_page(x), linear)
    assert_allclose(y, x.astype(float) @ (exact if inputs_first else exact.T), atol=1e-6 * inputs)
    assert (widen(stored) == exact).all()
    assert y.tobytes() == KERNELS.project(x, Linear(exact, None, inputs_first)).tobytes()
    assert y.tobytes() == np.stack([KERNELS.project(row, linear) for row in x]).tobytes()


@pytest.mark.parametrize("blocks", BLOCK_TYPES.values(), ids=BLOCK_TYPES)
@given(st.integers(1, 20), st.integers(1, 9), sizes)
@example(70, 43, 37)  # more of x than is taken at once, in several stretches
def test_quantised_weights_give_the_same_bits_as_their_values_forwards_and_backwards(blocks, rows, count, outputs):
    stored = np.random.default_rng([count, outputs]).integers(0, 256, (outputs, count * blocks.size), np.uint8)
    stored[:, 1::2] &= 0xBF  # no float16 is then infinite
    narrow, wide = Linear(before_a_forbidden_page(stored), blocks=blocks), Linear(blocks.decode(stored))
    x, back = normal(rows, narrow.inputs), normal(2, outputs)
    assert KERNELS.project(x, narrow).tobytes() == KERNELS.project(x, wide).tobytes()
    assert KERNELS.project(back, narrow.transposed).tobytes() == KERNELS.project(back, wide.transposed).tobytes()


def test_weights_may_start_at_an_odd_byte_and_rows_may_be_picked():
    weights, x, order = normal(9, 40), normal(3, 40), np.array([8, 0, 3, 3, 1])
    odd = np.frombuffer(b"x" + weights.tobytes(), np.float32, offset=1).reshape(9, 40)
    assert_allclose(KERNELS.project(x, Linear(odd, order=order)), x @ weights[order].T, atol=1e-5)


def test_every_float16_widens_exactly():
    bits = np.arange(2**16, dtype=np.uint16).view(np.int16)[:, None]
    np.testing.assert_array_equal(KERNELS.project(np.ones(1, np.float32), Linear(bits)), bits.view(np.float16)[:, 0])


@given(st.integers(1, 3), sizes, sizes, sizes)
def test_stacks_of_matrices(groups, rows, inner, columns):
    a, b = normal(2, groups, rows, inner), normal(2, groups, inner, columns + 5)[..., :columns]
    assert_allclose(KERNELS.multiply(a, b), a.astype(float) @ b, atol=1e-6 * inner)


@given(sizes, st.integers(2, 300), st.booleans())
def test_norms(rows, width, centred):
    x, norm = normal(rows, width), Norm(normal(width), normal(1, width)[0] if centred else None, centred, 1e-5)
    assert_allclose(KERNELS.normalise(x, norm), NUMPY.normalise(x.astype(float), norm), atol=2e-4)


@given(st.integers(1, 30), sizes)
def test_softmax(queries, keys):
    scores, mask = 20 * normal(2, 3, queries, keys), normal(2, queries, keys) > 0
    mask[..., 0] = True
    assert_allclose(KERNELS.softmax(scores, 0.5, mask), NUMPY.softmax(scores, 0.5, mask), rtol=2e-6, atol=1e-37)


@given(st.integers(1, 40), st.integers(0, 9))
def test_rotation(pairs, spare):
    x, angles = normal(2, 5, 3, 2 * pairs + spare), normal(5, pairs)
    assert (KERNELS.rotate(x, np.cos(angles), np.sin(angles)) == NUMPY.rotate(x, np.cos(angles), np.sin(angles))).all()


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations(name):
    x = np.concatenate([np.linspace(-100, 100, 40_001, dtype=np.float32), np.float32([np.nan])])
    assert_allclose(KERNELS.activate(x, name), NUMPY.activate(x.astype(float), name), rtol=1e-6, atol=1e-6)


def test_several_callers_at_once_each_get_their_own_product():
    linear, inputs = Linear(normal(512, 256)), [normal(rows, 256) for rows in range(1, 9)]
    expected = [KERNELS.project(x, linear).tobytes() for x in inputs] * 200
    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(lambda x: KERNELS.project(x, linear).tobytes(), inputs * 200)) == expected
