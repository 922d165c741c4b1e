"""The one random act of a language model: a number from 0 to 1 picks a token."""

from typing import TypeVar

import numpy as np

from ..arrays import Floats, Ints
from .ranking import down_to, ranked, running_sums

MAX_SEED = 2**32 - 1
MAX_DRAWS = 10_000_000
Counter = TypeVar("Counter", int, Ints)


def _scramble(seed: int, index: Counter) -> Counter:
    """Mulberry32. Its state only counts upwards, so any number of the series can be had directly."""
    t = (seed + (index + 1) * 0x6D2B79F5) & MAX_SEED
    t = ((t ^ (t >> 15)) * (t | 1)) & MAX_SEED
    t ^= (t + (t ^ (t >> 7)) * (t | 61)) & MAX_SEED
    return t ^ (t >> 14)


def uniform(seed: int, step: int) -> float:
    """The random number of one step. It depends on nothing else, so a knob cannot shift it."""
    return _scramble(seed, step) / 2**32


def mulberry32(seed: int, count: int) -> Floats:
    """The random numbers of the first `count` steps."""
    return _scramble(seed, np.arange(count, dtype=np.uint64)) / 2**32


def draw(logits: Floats, u: float) -> int:
    """Walk the survivors from the likeliest down, and take the first whose running sum exceeds `u`."""
    head, sums = running_sums(logits, u)
    place = int(sums[:-1].searchsorted(u, side="right"))  # the last survivor takes what rounding leaves
    return int(down_to(logits, head[place], place + 1)[-1])


def tally(logits: Floats, numbers: Floats) -> Ints:
    """How often each token comes up when each of these numbers draws one."""
    head, sums = running_sums(logits, 1.0)
    places = sums[:-1].searchsorted(numbers, side="right")
    return np.bincount(ranked(logits, len(head))[places], minlength=len(logits))
