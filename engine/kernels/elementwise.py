"""What works along one row at a time: norms, softmax, activations and the rotation."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import float32

from ..transformer import activations
from .compiling import inline, inner, reduction
from .sharing import shared

LEAST_SHARED = 2**14  # numbers
ONE, HALF = float32(1), float32(0.5)
LOG2_E = float32(1.442695041)
LN2_HIGH = float32(0.693359375)
LN2_LOW = float32(-2.12194440e-4)
LOWEST, HIGHEST = float32(-87), float32(88)  # past these, e to the x is no normal float32
TAYLOR = tuple(float32(1 / factorial) for factorial in (5040, 720, 120, 24, 6, 2, 1, 1))
ERF_SERIES = tuple(map(float32, activations.ERF_SERIES))


@inline
def _polynomial(coefficients: Any, x: Any) -> Any:
    result = float32(0)
    for index in range(len(coefficients)):
        result = result * x + coefficients[index]
    return result


@inline
def _exp(x: Any) -> Any:
    """2ⁿ × e^rest, within a rounding or two. Unlike the C library's, it compiles to vector instructions."""
    bounded = HIGHEST if x > HIGHEST else LOWEST if x < LOWEST else x
    n = np.floor(bounded * LOG2_E + HALF)
    rest = bounded - n * LN2_HIGH - n * LN2_LOW
    power = np.int32((np.int32(n) + 127) << 23).view(float32)
    return float32(0) if x < LOWEST else _polynomial(TAYLOR, rest) * power


@reduction
def _sum(row: Any) -> Any:
    total = float32(0)
    for index in range(len(row)):
        total += row[index]
    return total


@reduction
def _sum_of_squares(row: Any, mean: Any) -> Any:
    total = float32(0)
    for index in range(len(row)):
        total += (row[index] - mean) * (row[index] - mean)
    return total


def _largest(row: Any) -> Any:
    largest = row[0]
    for index in range(len(row)):
        largest = row[index] if row[index] > largest else largest
    return largest


_largest = inner(_largest, fastmath={"nnan", "nsz"})  # a NaN still shows, in the weights


@shared
def _normalise_rows(first: int, end: int, x: Any, gain: Any, bias: Any, centred: bool, epsilon: Any, y: Any) -> None:
    width = float32(x.shape[1])
    for row in range(first, end):
        source, target = x[row], y[row]
        mean = _sum(source) / width if centred else float32(0)
        size = np.sqrt(_sum_of_squares(source, mean) / width + epsilon)
        for index in range(len(source)):
            target[index] = (source[index] - mean) / size * gain[index]
        for index in range(len(bias)):
            target[index] += bias[index]


def normalise(board: Any, x: Any, gain: Any, bias: Any, centred: bool, epsilon: float, y: Any) -> None:
    rows = (x.size // len(gain), len(gain))
    arguments = (x.reshape(rows), gain, bias, centred, float32(epsilon), y.reshape(rows))
    _normalise_rows(board, rows[0], x.size > LEAST_SHARED, arguments)


@shared
def _softmax_rows(first: int, end: int, scores: Any, scale: Any, mask: Any, weights: Any) -> None:
    for row in range(first, end):
        text, head = divmod(row // scores.shape[2], scores.shape[1])
        position = row % scores.shape[2]
        source = scores[text, head, position]
        target = weights[text, head, position]
        visible = mask[text % len(mask), position]
        seen = len(visible)
        while not visible[seen - 1]:  # the sum must not depend on how many later positions there are
            seen -= 1
            target[seen] = 0
        for index in range(seen):
            target[index] = source[index] * scale if visible[index] else float32(-np.inf)
        largest = _largest(target[:seen])
        for index in range(seen):
            target[index] = _exp(target[index] - largest)
        total = _sum(target[:seen])
        for index in range(seen):
            target[index] /= total


def masked_softmax(board: Any, scores: Any, scale: float, mask: Any, weights: Any) -> None:
    rows = scores.size // scores.shape[3]
    _softmax_rows(board, rows, scores.size > LEAST_SHARED, (scores, float32(scale), mask, weights))


def rotate(x: Any, cos: Any, sin: Any, y: Any) -> None:
    half = cos.shape[1]
    for text, position, head in np.ndindex(x.shape[:3]):
        source = x[text, position, head]
        target = y[text, position, head]
        c = cos[position]
        s = sin[position]
        later = source[half:]
        later_target = target[half:]
        for index in range(half):
            target[index] = source[index] * c[index] - later[index] * s[index]
        for index in range(half):
            later_target[index] = later[index] * c[index] + source[index] * s[index]
        for index in range(2 * half, len(source)):
            target[index] = source[index]


@inline
def _relu(x: Any) -> Any:
    return float32(0) if x < 0 else x


@inline
def _silu(x: Any) -> Any:
    return x / (ONE + _exp(-x))


@inline
def _gelu_tanh(x: Any) -> Any:
    return x / (ONE + _exp(float32(-2 * activations.TANH_SCALE) * (x + float32(activations.TANH_CUBIC) * x * x * x)))


@inline
def _gelu(x: Any) -> Any:
    t = ONE / (ONE + float32(activations.ERF_SCALE) * abs(x))
    return _relu(x) - HALF * abs(x) * t * _polynomial(ERF_SERIES, t) * _exp(-HALF * x * x)


def _over_array(function: Callable[[Any], Any]) -> Callable[..., None]:
    @inline
    def apply(x: Any, y: Any) -> None:
        for index in range(len(x)):
            y[index] = function(x[index])

    return apply


ACTIVATIONS = ("relu", "silu", "gelu", "gelu_tanh")
_apply_relu, _apply_silu, _apply_gelu, _apply_gelu_tanh = map(_over_array, (_relu, _silu, _gelu, _gelu_tanh))
STRETCH = 1024


@shared
def _activate_stretches(first: int, end: int, x: Any, which: int, y: Any) -> None:
    source = x[first * STRETCH : end * STRETCH]
    target = y[first * STRETCH : end * STRETCH]
    if which == 0:
        _apply_relu(source, target)
    elif which == 1:
        _apply_silu(source, target)
    elif which == 2:
        _apply_gelu(source, target)
    else:
        _apply_gelu_tanh(source, target)


def activate(board: Any, x: Any, which: int, y: Any) -> None:
    """`which` is an index into ACTIVATIONS."""
    _activate_stretches(board, (x.size + STRETCH - 1) // STRETCH, x.size > LEAST_SHARED, (x, which, y))
