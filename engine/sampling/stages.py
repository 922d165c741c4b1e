"""The sampler's stages. Each takes logits and returns new ones, in which a cut token has -inf."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Flags, Floats, Ints, entropy, log_softmax, softmax
from ..errors import LabError
from .ranking import down_to, leading, running_sums

ROUNDING = 1e-6  # 0.5 + 0.25 + 0.15 should reach 0.9, whatever its last digit says
DRY_BASE = 1.75
DRY_SHORTEST = 2
DRY_LONGEST = 64  # clamps the exponent
XTC_THRESHOLD = 0.1


def keep(logits: Floats, survivors: Ints | Flags) -> Floats:
    kept = np.full_like(logits, -np.inf)
    kept[survivors] = logits[survivors]
    return kept


def repeat_penalty(logits: Floats, seen: Sequence[int], penalty: float) -> Floats:
    """Make each token that was seen less likely, once, however often it was seen."""
    ids = np.array(seen, dtype=np.intp)
    result = logits.copy()
    result[ids] = np.where(logits[ids] > 0, logits[ids] / penalty, logits[ids] * penalty)
    return result


def count_penalty(logits: Floats, seen: Sequence[int], frequency: float, presence: float) -> Floats:
    """Subtract `frequency` for each time that a token was seen, and `presence` once."""
    ids, counts = np.unique(np.array(seen, dtype=np.intp), return_counts=True)
    result = logits.copy()
    result[ids] -= counts * frequency + presence
    return result


def dry(logits: Floats, seen: Sequence[int], multiplier: float, breaks: Callable[[int], bool]) -> Floats:
    """Don't repeat yourself: penalise a token that would prolong a repeat, the more the longer it is."""
    longest: dict[int, int] = {}
    followers = list(range(1, len(seen)))  # places whose preceding tokens match the last `length` tokens
    for length in range(1, DRY_LONGEST + 1):
        followers = [at for at in followers if at >= length and seen[at - length] == seen[-length]]
        if not followers or breaks(seen[-length]):
            break
        if length >= DRY_SHORTEST:
            longest |= {seen[at]: length for at in followers}
    result = logits.copy()
    for token, length in longest.items():
        if not breaks(token):  # such a token ends a repeat, and does not prolong it
            result[token] -= multiplier * DRY_BASE ** (length - DRY_SHORTEST)
    return result


def temperature(logits: Floats, divisor: float) -> Floats:
    """Divide the gaps between logits: below 1 sharpens, above 1 flattens. The ranking never changes."""
    if not divisor > 0:
        raise LabError("Logits can only be divided by a temperature above 0. For 0, use greedy.")
    with np.errstate(over="ignore"):  # a gap may grow to -inf, which is the right limit
        gaps: Floats = logits - logits.max()
        gaps /= max(divisor, float(np.finfo(logits.dtype).smallest_subnormal))
    return gaps


def greedy(logits: Floats) -> Floats:
    return keep(logits, logits.argmax(0, keepdims=True))


def top_k(logits: Floats, k: int) -> Floats:
    return keep(logits, leading(logits, k)) if 0 < k < len(logits) else logits


def top_p(logits: Floats, p: float) -> Floats:
    """Keep the fewest leading tokens whose probabilities reach `p`."""
    if p >= 1:
        return logits
    head, sums = running_sums(logits, p)
    count = min(int(sums.searchsorted(p - ROUNDING)) + 1, len(head))
    return keep(logits, down_to(logits, head[count - 1], count))


def min_p(logits: Floats, fraction: float) -> Floats:
    """Keep the tokens that are at least `fraction` as likely as the leader."""
    return keep(logits, np.exp(logits - logits.max()) >= fraction * (1 - ROUNDING))


def typical(logits: Floats, mass: float) -> Floats:
    """Keep the tokens whose surprise is nearest to the expected surprise, until they reach `mass`."""
    if mass >= 1:
        return logits
    probabilities = softmax(logits)
    distance = np.abs(-log_softmax(logits) - entropy(probabilities))
    order = np.argsort(distance)
    last = probabilities[order].cumsum(dtype=np.float64).searchsorted(mass - ROUNDING)
    return keep(logits, distance <= distance[order[min(int(last), len(order) - 1)]])


def top_n_sigma(logits: Floats, n: float) -> Floats:
    """Keep the logits within `n` standard deviations of the largest."""
    if n == 0:
        return logits
    gaps = logits.astype(np.float64) - logits.max()
    return keep(logits, gaps >= -n * gaps[np.isfinite(gaps)].std())


def xtc(logits: Floats) -> Floats:
    """Exclude top choices: of the likely tokens only the least likely stays, with all the unlikely ones."""
    likely = (softmax(logits) >= XTC_THRESHOLD - ROUNDING).nonzero()[0]
    result = logits.copy()
    result[likely[np.argsort(-logits[likely], kind="stable")][:-1]] = -np.inf
    return result
