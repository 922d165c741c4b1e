"""The loss of the character transformer, and how it changes with each weight.

Each function does one part of the forward pass and returns, with its result, the rule for going back:
given the gradient of the result, that rule notes the gradients of its weights and returns the gradient
of its input. Axis letters are those of `transformer/forward.py`.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..arrays import Floats, Ints, log_softmax, softmax
from ..transformer.activations import relu
from ..transformer.config import Config
from ..transformer.operations import root_mean_square

Arrays = dict[str, Floats]
Backward = Callable[[Floats], Floats]


def rows(x: Floats) -> Floats:
    """[B, T, W] to [B × T, W]."""
    return x.reshape(-1, x.shape[-1])


def matmul(x: Floats, matrix: Floats) -> Floats:
    """In training the last bits may depend on the batch, so all positions go to BLAS in one call."""
    product: Floats = rows(x) @ matrix
    return product.reshape(*x.shape[:-1], -1)


def split_heads(x: Floats, head_size: int) -> Floats:
    """[B, T, H × D] to [B, H, T, D]."""
    return x.reshape(*x.shape[:2], -1, head_size).swapaxes(1, 2)


def join_heads(x: Floats) -> Floats:
    return x.swapaxes(1, 2).reshape(x.shape[0], x.shape[2], -1)


@cache
def causal_bias(count: int) -> Floats:
    """-inf wherever a position would see a later one."""
    return np.triu(np.full((count, count), -np.inf, np.float32), 1)


def causal_weights(q: Floats, k: Floats) -> Floats:
    scores = q @ k.swapaxes(-1, -2)
    scores += causal_bias(q.shape[2])
    return softmax(scores, out=scores)


class Backpropagation:
    def __init__(self, config: Config, weights: Arrays) -> None:
        self.config, self.weights = config, weights
        self.gradients: Arrays = {}

    def loss(self, windows: Ints) -> float:
        """Predict every character of windows [B, T + 1] from those before it, and fill `gradients`."""
        x, backward = self.embed(windows[:, :-1])
        rules = [backward]
        for layer in range(self.config.layers):
            for part in (self.attention, self.feed_forward):
                x, backward = part(x, layer)
                rules.append(backward)
        logits, backward = self.read(x, "final_norm", "unembedding")
        loss, gradient = cross_entropy(logits, windows[:, 1:])
        for rule in reversed([*rules, backward]):
            gradient = rule(gradient)
        return loss

    def embed(self, tokens: Ints) -> tuple[Floats, Backward]:
        count = tokens.shape[1]

        def backward(dx: Floats) -> Floats:
            used = np.arange(self.config.vocabulary)[:, None] == tokens.ravel()  # [V, B × T]
            self.gradients["embedding"] = used.astype(dx.dtype) @ rows(dx)
            self.gradients["positions"] = np.zeros_like(self.weights["positions"])
            self.gradients["positions"][:count] = dx.sum(0)
            return dx

        return self.weights["embedding"][tokens] + self.weights["positions"][:count], backward

    def project(self, x: Floats, name: str) -> tuple[Floats, Backward]:
        matrix = self.weights[name]

        def backward(dy: Floats) -> Floats:
            self.gradients[name] = rows(x).T @ rows(dy)
            return matmul(dy, matrix.T)

        return matmul(x, matrix), backward

    def read(self, x: Floats, norm: str, matrix: str) -> tuple[Floats, Backward]:
        """RMS norm, then a projection: how every part reads the stream."""
        gain = self.weights[norm]
        size = root_mean_square(x, self.config.epsilon)
        unit = x / size
        y, back_through_matrix = self.project(unit * gain, matrix)

        def backward(dy: Floats) -> Floats:
            d = back_through_matrix(dy)
            self.gradients[norm] = np.einsum("nw,nw->w", rows(d), rows(unit))
            d *= gain
            d -= unit * (np.vecdot(d, unit) / x.shape[-1])[..., None]  # a change of length has no effect
            d /= size
            return d

        return y, backward

    def attention(self, x: Floats, layer: int) -> tuple[Floats, Backward]:
        size = self.config.head_size
        scale = self.config.score_scale(layer)
        qkv, back_to_stream = self.read(x, f"{layer}.attention_norm", f"{layer}.qkv")
        q, k, v = np.split(split_heads(qkv, size), 3, axis=1)  # each [B, H, T, D]
        q *= scale
        weights = causal_weights(q, k)  # [B, H, T, T]
        heads = weights @ v
        found, back_to_heads = self.project(join_heads(heads), f"{layer}.out")

        def backward(dx: Floats) -> Floats:
            d_heads = split_heads(back_to_heads(dx), size)
            # Softmax: a weight gains at the cost of the others, so subtract the row's weighted mean.
            d_scores = d_heads @ v.swapaxes(-1, -2)
            d_scores -= np.vecdot(d_heads, heads)[..., None]
            d_scores *= weights
            dq = d_scores @ k * scale
            dk = d_scores.swapaxes(-1, -2) @ q
            dv = weights.swapaxes(-1, -2) @ d_heads
            return dx + back_to_stream(join_heads(np.concatenate([dq, dk, dv], axis=1)))

        return x + found, backward

    def feed_forward(self, x: Floats, layer: int) -> tuple[Floats, Backward]:
        wide, back_to_stream = self.read(x, f"{layer}.mlp_norm", f"{layer}.up")
        made, back_to_wide = self.project(relu(wide), f"{layer}.down")

        def backward(dx: Floats) -> Floats:
            return dx + back_to_stream(back_to_wide(dx) * (wide > 0))

        return x + made, backward


def cross_entropy(logits: Floats, targets: Ints) -> tuple[float, Floats]:
    """The mean surprise at the right characters, in nats, and its gradient: probabilities less the truth."""
    log_p = log_softmax(rows(logits))
    right = np.arange(targets.size), targets.ravel()
    gradient = np.exp(log_p)
    gradient[right] -= 1
    gradient /= targets.size
    return -float(log_p[right].mean()), gradient.reshape(logits.shape)
