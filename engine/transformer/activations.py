"""What makes a neuron more than a sum: each lets positive inputs through, and holds negative ones back."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats

TANH_SCALE, TANH_CUBIC = (2 / np.pi) ** 0.5, 0.044715
# NumPy has no erf. This series (Abramowitz and Stegun 7.1.26) is as exact as float32.
ERF_SCALE = 0.3275911 / 2**0.5
ERF_SERIES = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


def relu(x: Floats) -> Floats:
    return np.maximum(x, 0)


def sigmoid(x: Floats) -> Floats:
    with np.errstate(over="ignore"):  # 1 / inf is 0, the right limit
        result: Floats = 1 / (1 + np.exp(-x))
    return result


def silu(x: Floats) -> Floats:
    return x * sigmoid(x)


def gelu_tanh(x: Floats) -> Floats:
    """x/2 × (1 + tanh(z)), which is x × sigmoid(2z)."""
    return x * sigmoid(2 * TANH_SCALE * (x + TANH_CUBIC * x * x * x))


def gelu(x: Floats) -> Floats:
    """x times the chance that a standard normal number is below x."""
    t = 1 / (1 + ERF_SCALE * np.abs(x))
    tail = t * np.polyval(np.array(ERF_SERIES, x.dtype), t) * np.exp(-x * x / 2) / 2
    result: Floats = relu(x) - np.abs(x) * tail
    return result


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {"relu": relu, "silu": silu, "gelu": gelu, "gelu_tanh": gelu_tanh}
