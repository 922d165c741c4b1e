"""A pair of prompts that a model tells apart, for a first trace."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice
from operator import ne
from typing import NamedTuple

from ..errors import LabError
from ..models.characters import CharacterModel
from ..models.model import Framing
from ..models.transformer_model import TransformerModel
from ..work import Work
from .cases import Case
from .tracing import likeliest, pairs_of

MOST_QUESTIONS, MOST_TRIED = 100, 8
SHOPS = "When John and Mary went to the shops, {} gave the bag to"
COLOURS = "red, blue, {}, gold, red, blue,"


class Example(NamedTuple):
    clean: str
    corrupt: str
    after: str = ""


CONTINUATIONS = (
    Example(SHOPS.format("John"), SHOPS.format("Mary")),
    Example("The capital of France is the city of", "The capital of Italy is the city of"),
    Example(COLOURS.format("green"), COLOURS.format("black")),
    Example("Monday, Tuesday, Wednesday,", "Friday, Saturday, Sunday,"),
)
QUESTIONS = (Example("What is the capital of France?", "What is the capital of Italy?", "The capital is"),)


def _unlikeness(one: str, other: str) -> tuple[bool, int, int]:
    """Equal lengths count most, then few letters that differ, and then a long text."""
    return len(one) != len(other), sum(map(ne, one, other)), -len(one)


def _from_corpus(model: CharacterModel) -> list[Example]:
    """The most alike first."""
    if not model.corpus.pairs:
        return [Example(one, other) for one, other in combinations(model.examples, 2)]
    replies = dict(islice(model.corpus.replies.items(), MOST_QUESTIONS))
    pairs = sorted(combinations(replies, 2), key=lambda pair: _unlikeness(*pair))
    return [Example(one, other, model.answer_opening) for one, other in pairs]


def _candidates(model: TransformerModel, framing: Framing) -> Iterator[Example]:
    if isinstance(model, CharacterModel):
        return islice(_from_corpus(model), MOST_TRIED)
    return iter(QUESTIONS if framing.chat else CONTINUATIONS)


def example_for(model: TransformerModel, framing: Framing) -> Work[Example]:
    """The first whose two prompts lead to different tokens, or else the first that can be read."""
    readable = []
    for example in _candidates(model, framing):
        try:
            [pair] = pairs_of(model, Case(example.clean, example.corrupt), replace(framing, after=example.after))
        except LabError:
            continue
        if (yield from likeliest(model, pair)).versus is not None:
            return example
        readable.append(example)
    if not readable:
        raise LabError("There is no example for this model. Press e, and type two prompts.")
    return readable[0]
