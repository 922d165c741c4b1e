"""Whether rounding could have decided a choice.

Tokens fed together round differently from tokens fed one by one. The faster way may be used only
where that cannot matter, or one experiment would give two texts.
"""

import numpy as np

from ..arrays import Floats, softmax
from .chain import Moment, Trace, penalties, sample
from .settings import Sampler

RELATIVE_ROUNDING = 3e-5


def rounding(logits: Floats) -> Floats:
    """A generous bound on how far another order of the same sums moves a logit."""
    bound: Floats = RELATIVE_ROUNDING * (10 + np.abs(logits).max(-1))
    return bound


def is_close_call(trace: Trace, sampler: Sampler, moment: Moment) -> bool:
    if sampler.typical_p < 1 or sampler.top_n_sigma or sampler.xtc:
        return True  # these cuts move with the whole distribution, so no cheap bound holds
    error = float(rounding(trace.logits)) * max(sampler.repeat_penalty, 1 / sampler.repeat_penalty)
    scores = trace.stages[["model", *penalties(sampler, moment)][-1]]
    own = scores[trace.drawn]
    if np.count_nonzero(np.abs(scores - own) <= 2 * (error + np.spacing(np.abs(own)))) > 1:
        return True  # a neighbour could take its place in the ranking
    if sampler.temperature == 0:
        return False
    error /= min(sampler.temperature, 1)
    if error > 0.1:
        return True
    variants = [sample(trace.logits, s, moment) for s in _loosest_and_tightest(sampler, error)] or [trace]
    return not all(_surely_draws(variant, trace.drawn, error) for variant in variants)


def _loosest_and_tightest(sampler: Sampler, error: float) -> list[Sampler]:
    """An error in the logits moves a cut no further than this turn of its knob does."""
    if sampler.top_p == 1 and sampler.min_p == 0:
        return []
    return [
        sampler.having(
            top_p=1 if sampler.top_p == 1 else min(max(sampler.top_p + turn, 0), 1),
            min_p=min(sampler.min_p * (1 - 3 * turn), 1),
        )
        for turn in (error, -error)
    ]


def _surely_draws(trace: Trace, token: int, error: float) -> bool:
    logits = trace.final_logits
    probabilities = softmax(logits)
    start = float(probabilities.sum(where=logits > logits[token], dtype=np.float64))
    end = start + float(probabilities[token])

    def drift(mass: float) -> float:
        """The most that a running sum moves if its tokens all gain and the others all lose."""
        return 2.3 * error * abs(mass * (1 - mass)) + 1e-6

    return start + drift(start) < trace.u < end - drift(end)
