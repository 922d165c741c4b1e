"""Noticing that an answer goes round in circles."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from ..arrays import Tokens

SHORT = re.compile(r"(.{1,3}?)\1{3,}", re.DOTALL)  # one to three tokens, four times in a row
LONG = re.compile(r"(.{4,11}?)\1{2,}|(.{12,64}?)\2+", re.DOTALL)  # up to 11 three times, or more twice
PHRASE = range(6, 65)  # tokens, of one that comes back with small changes
LIKENESS = 0.7


@dataclass(frozen=True)
class Loop:
    start: int
    stop: int
    period: int
    is_exact: bool = True


def _first(pattern: re.Pattern[str], tokens: Tokens) -> Loop | None:
    for match in pattern.finditer("".join(map(chr, tokens))):
        piece = match[match.lastindex or 1]
        period = (piece + piece).index(piece, 1)
        if (period > 3) == (pattern is LONG):  # "abababab" is a short loop, however long it runs
            return Loop(match.start(), match.end(), period)
    return None


def short_loop(tokens: Tokens) -> Loop | None:
    return _first(SHORT, tokens)


def long_loop(tokens: Tokens) -> Loop | None:
    return _first(LONG, tokens)


def _are_alike(a: Tokens, b: Tokens) -> bool:
    if len(a) not in PHRASE or len(b) not in PHRASE:
        return False
    needed = LIKENESS * (len(a) + len(b)) / 2  # tokens in common. Counting them in any order is much quicker
    return (Counter(a) & Counter(b)).total() >= needed and SequenceMatcher(None, a, b, False).ratio() >= LIKENESS


def near_loop(tokens: Tokens) -> Loop | None:
    """A phrase three times or more in a row, each time like the one before. All begin with the same two tokens."""
    places: dict[tuple[int, int], list[int]] = defaultdict(list)
    for position, pair in enumerate(pairwise(tokens)):
        places[pair].append(position)
    for starts in (starts for starts in places.values() if len(starts) > 2):
        edges = [*starts, min(2 * starts[-1] - starts[-2], len(tokens))]
        phrases = [tokens[start:stop] for start, stop in pairwise(edges)]
        likeness = "".join("=" if _are_alike(a, b) else " " for a, b in pairwise(phrases))
        if found := re.search("==+", likeness):
            first = found.start()
            return Loop(edges[first], edges[found.end() + 1], len(phrases[first]), is_exact=False)
    return None


def find_loop(tokens: Tokens) -> Loop | None:
    loops = filter(None, (short_loop(tokens), long_loop(tokens)))
    return max(loops, key=lambda loop: loop.stop - loop.start, default=None) or near_loop(tokens)
