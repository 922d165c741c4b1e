"""The six operations that a transformer is made of, defined in NumPy. The axis letters are those of `forward.py`.

Small models run on these. Large ones run on `kernels/`, which is tested against them.

A position must get the same bits alone as in any batch. A sum of floats depends on its order, and `@` picks the order
by the shapes. So each of these sums every row by itself, in one way.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from .activations import ACTIVATIONS
from .linear import Linear


@dataclass(frozen=True, eq=False)
class Norm:
    gain: Floats  # for each channel
    bias: Floats | None
    centred: bool  # layer norm subtracts the mean first; RMS norm does not
    epsilon: float

    def centre(self, x: Floats) -> Floats:
        return x - x.mean(-1, keepdims=True) if self.centred else x


def root_mean_square(x: Floats, epsilon: float) -> Floats:
    size: Floats = np.sqrt(np.vecdot(x, x) / x.shape[-1] + epsilon)
    return size[..., None]


class Operations:
    def project(self, x: Floats, linear: Linear) -> Floats:
        """Each vector of x [..., inputs] times a matrix of weights, plus its bias."""
        y: Floats = np.matvec(linear.matrix, x)
        return y if linear.bias is None else y + linear.bias

    def multiply(self, a: Floats, b: Floats) -> Floats:
        """Stacks of matrices. The rows of b are added in turn, so zeros at the end of a's rows change nothing."""
        product: Floats = np.einsum("bgmk,bgkn->bgmn", a, b)
        return product

    def normalise(self, x: Floats, norm: Norm) -> Floats:
        """Bring each vector to a standard size, so that what reads it sees only its direction."""
        x = norm.centre(x)
        y = x / root_mean_square(x, norm.epsilon) * norm.gain
        return y if norm.bias is None else y + norm.bias

    def softmax(self, scores: Floats, scale: float, mask: Flags) -> Floats:
        """Scores [B, H, T, S] to weights that sum to 1. Where the mask [B, T, S] is false, the weight is 0."""
        scores = np.where(mask[:, None], scores * scale, -np.inf)  # no finite score is low enough for every model
        powers = np.exp(scores - scores.max(-1, keepdims=True))
        weights: Floats = powers / powers.cumsum(-1)[..., -1:]  # a running sum, which zeros at the end leave alone
        return weights

    def rotate(self, x: Floats, cos: Floats, sin: Floats) -> Floats:
        """Turn each pair of channels (i, i + half) of x [B, T, H, D] by its angle. Spare channels stay."""
        half = cos.shape[-1]
        a, b, spare = np.split(x, [half, 2 * half], axis=-1)
        cos, sin = cos[:, None], sin[:, None]
        return np.concatenate([a * cos - b * sin, b * cos + a * sin, spare], axis=-1)

    def activate(self, x: Floats, name: str) -> Floats:
        return ACTIVATIONS[name](x)
