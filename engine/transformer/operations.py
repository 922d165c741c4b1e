"""The arithmetic that a transformer is made of. The axis letters are those of `forward.py`."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..arrays import Flags, Floats, Ints, softmax
from .config import Config
from .weights import Part

BLOCK = 64  # positions whose scores fit the processor's cache together
CACHED_NUMBERS = 2**15  # likewise, for work on each number alone


def project(x: Floats, part: Part) -> Floats:
    """x times a matrix, plus a bias. All leading axes become rows, so it is one call to BLAS."""
    y: Floats = x.reshape(-1, x.shape[-1]) @ part.weight
    if part.bias is not None:
        y += part.bias
    return y.reshape(*x.shape[:-1], -1)


def centre(x: Floats, config: Config) -> Floats:
    return x - x.sum(-1, keepdims=True) / x.shape[-1] if config.centred_norm else x


def root_mean_square(x: Floats, epsilon: float) -> Floats:
    size: Floats = np.sqrt(np.vecdot(x, x) / x.shape[-1] + epsilon)
    return size[..., None]


def normalise(x: Floats, part: Part, config: Config) -> Floats:
    """Bring each vector to a standard size, so that what reads it sees only its direction."""
    x = centre(x, config)
    y = x / root_mean_square(x, config.epsilon)
    y *= part.weight
    if part.bias is not None:
        y += part.bias
    return y


def rotate(x: Floats, frequencies: tuple[float, ...], start: int) -> Floats:
    """Rotary positions: turn each pair of channels (i, i + half) by an angle that grows with the position.

    The product of a query and a key then depends on the distance between them. x is [..., T, D].
    """
    cos, sin, partner = _turns(frequencies, x.shape[-1], start, x.shape[-2])
    turned = x * cos
    turned += x.take(partner, axis=-1) * sin
    return turned


@lru_cache(maxsize=4)
def _turns(frequencies: tuple[float, ...], size: int, start: int, count: int) -> tuple[Floats, Floats, Ints]:
    """All layers turn alike. (a, b) becomes (a cos − b sin, b cos + a sin); spare channels turn by 0."""
    half = len(frequencies)
    angles = np.outer(np.arange(start, start + count, dtype=np.float32), np.array(frequencies, np.float32))
    angles = np.hstack([-angles, angles, np.zeros((count, size - 2 * half), np.float32)])
    return np.cos(angles), np.sin(angles), np.r_[half : 2 * half, :half, 2 * half : size]


def attention_weights(queries: Floats, keys: Floats, hidden: Flags | None = None) -> Floats:
    """How much each of the last T positions looks at each of all S: [..., H, T, S], rows summing to 1.

    queries are [..., H, T, D], already scaled. keys are [..., G, S, D]. hidden is [B, S].
    """
    *batch, heads, count, size = queries.shape
    groups, seen = keys.shape[-3:-1]
    scores = queries.reshape(*batch, groups, -1, size) @ keys.swapaxes(-1, -2)
    scores = scores.reshape(*batch, heads, count, seen)
    if count > 1:
        scores[..., seen - count :] += _future(count)
    if hidden is not None:
        np.copyto(scores, -np.inf, where=hidden[:, None, None, :seen])
    return softmax(scores, out=scores)


@lru_cache(maxsize=8)
def _future(count: int) -> Floats:
    """-inf wherever a position would see a later one. No finite number is low enough for every model."""
    return np.triu(np.full((count, count), -np.inf, np.float32), 1)


def mix(weights: Floats, values: Floats) -> Floats:
    """Each head's weighted mean of the values: [B, H, T, S] and [B, G, S, D] give [B, H, T, D]."""
    batch, heads, count, seen = weights.shape
    mixed: Floats = weights.reshape(batch, values.shape[1], -1, seen) @ values
    return mixed.reshape(batch, heads, count, -1)


def attention(queries: Floats, keys: Floats, values: Floats, hidden: Flags | None = None) -> Floats:
    """`mix` by `attention_weights`. A long text goes in blocks, each of which skips all that comes after it."""
    count, seen = queries.shape[2], keys.shape[2]
    if count <= BLOCK:
        return mix(attention_weights(queries, keys, hidden), values)
    blocks = []
    for start in range(0, count, BLOCK):
        known = slice(min(seen - count + start + BLOCK, seen))
        blocks.append(attention(queries[:, :, start : start + BLOCK], keys[:, :, known], values[:, :, known], hidden))
    return np.concatenate(blocks, axis=2)


def split_heads(x: Floats, head_size: int) -> Floats:
    """[B, T, heads × D] to [B, heads, T, D]."""
    return x.reshape(*x.shape[:2], -1, head_size).swapaxes(1, 2)


def join_heads(x: Floats) -> Floats:
    """[B, heads, T, D] to [B, T, heads × D]."""
    return x.swapaxes(1, 2).reshape(x.shape[0], x.shape[2], -1)


def relu(x: Floats) -> Floats:
    return np.maximum(x, 0)


def _times_sigmoid(x: Floats, minus_z: Floats) -> Floats:
    """x / (1 + exp(-z)), worked out in the memory of -z."""
    with np.errstate(over="ignore"):  # x / inf is 0, the right limit
        np.exp(minus_z, out=minus_z)
    minus_z += 1
    return np.divide(x, minus_z, out=minus_z)


def silu(x: Floats) -> Floats:
    return _times_sigmoid(x, -x)


def gelu_tanh(x: Floats) -> Floats:
    """x/2 × (1 + tanh(z)) with z = √(2/π) (x + 0.044715 x³). That is x × sigmoid(2z), which is cheaper."""
    minus_2z = x * x
    minus_2z *= -1.5957691216057308 * 0.044715
    minus_2z -= 1.5957691216057308
    minus_2z *= x
    return _times_sigmoid(x, minus_2z)


def gelu(x: Floats) -> Floats:
    """x × Φ(x). NumPy has no erf; this series (Abramowitz and Stegun 7.1.26) is as exact as float32."""
    size = np.abs(x)
    t = 1 / (1 + 0.3275911 * 0.5**0.5 * size)
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    result: Floats = relu(x) - 0.5 * size * series * np.exp(-0.5 * x * x)
    return result


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "relu": relu,
    "silu": silu,
    "gelu": gelu,
    "gelu_tanh": gelu_tanh,
}


def activate(x: Floats, name: str) -> Floats:
    """Many positions go in blocks, and in place."""
    if x.size <= CACHED_NUMBERS:
        return ACTIVATIONS[name](x)
    rows = x.reshape(-1, x.shape[-1])
    for block in np.array_split(rows, x.size // CACHED_NUMBERS):
        block[...] = ACTIVATIONS[name](block)
    return rows.reshape(x.shape)
