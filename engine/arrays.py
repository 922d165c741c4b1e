"""Array types, and the three functions of a distribution that everything else builds on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Tokens = tuple[int, ...]


def softmax(scores: Floats, out: Floats | None = None) -> Floats:
    """Scores to probabilities, along the last axis. Pass `out=scores` to work in place."""
    # Only differences matter, so the largest score can be moved to 0, where exp cannot overflow.
    weights: Floats = np.subtract(scores, scores.max(-1, keepdims=True), out=out)
    np.exp(weights, out=weights)
    weights /= weights.sum(-1, keepdims=True)
    return weights


def log_softmax(scores: Floats) -> Floats:
    """The logarithm of `softmax`, exact also where the probability itself would round to 0."""
    shifted: Floats = scores - scores.max(-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(-1, keepdims=True))
    return shifted


def entropy(probabilities: Floats) -> Floats:
    """In nats, along the last axis: 0 when one outcome is certain, ln n when n are equally likely."""
    logs = np.log(np.maximum(probabilities, np.finfo(probabilities.dtype).tiny))
    nats: Floats = np.abs(np.vecdot(probabilities, logs))
    return nats
