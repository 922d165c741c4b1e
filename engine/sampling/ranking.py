"""Who comes first. Everywhere the likeliest token leads, and among equals the lowest id."""

import numpy as np

from ..arrays import Floats, Ints

CERTAIN = np.ones(1)


def leading(logits: Floats, count: int) -> Ints:
    """The ids of the `count` likeliest tokens, in no order. This needs no sort."""
    count = min(count, len(logits))
    return down_to(logits, np.partition(logits, -count)[-count], count)


def down_to(logits: Floats, last: float, count: int) -> Ints:
    """The ids of the `count` likeliest tokens, given the logit of the last of them, which comes last."""
    above = (logits > last).nonzero()[0]
    return np.concatenate([above, (logits == last).nonzero()[0][: count - len(above)]])


def ranked(logits: Floats, count: int) -> Ints:
    """The ids of the `count` likeliest tokens, likeliest first."""
    ids = leading(logits, count)
    return ids[np.argsort(-logits[ids], kind="stable")]


def rank_of(logits: Floats, token: int) -> int:
    """1 for the likeliest token."""
    own = logits[token]
    return 1 + int(np.count_nonzero(logits > own) + np.count_nonzero(logits[:token] == own))


def running_sums(logits: Floats, mass: float) -> tuple[Floats, Floats]:
    """Logits from the largest down, and their summed probabilities, at least until those pass `mass`."""
    alive = logits[logits > -np.inf]
    if len(alive) == 1:
        return alive, CERTAIN
    largest = alive.max()
    weights = np.exp(alive - largest)
    total = float(weights.sum())
    # Tokens under this floor hold less than 1 - mass between them, so the far tail is never sorted.
    floor = (1 - mass) * total / (2 * len(alive))
    head = np.sort(alive[weights > floor])[::-1]
    return head, np.exp(head - largest).cumsum(dtype=np.float64) / total
