"""Noticing that an answer goes round in circles."""

import re
from dataclasses import dataclass

from ..arrays import Tokens

SHORT = re.compile(r"(.{1,3}?)\1{3,}", re.DOTALL)  # one to three tokens, four times in a row
LONG = re.compile(r"(.{4,11}?)\1{2,}|(.{12,64}?)\2+", re.DOTALL)  # up to 11 three times, or more twice


@dataclass(frozen=True)
class Loop:
    start: int
    stop: int
    period: int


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


def find_loop(tokens: Tokens) -> Loop | None:
    loops = filter(None, (short_loop(tokens), long_loop(tokens)))
    return max(loops, key=lambda loop: loop.stop - loop.start, default=None)
