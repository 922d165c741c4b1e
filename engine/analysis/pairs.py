"""The two prompts of a trace: a clean one, and a corrupt one that leads to another answer."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from ..arrays import Tokens
from ..edits.hooks import Change
from ..errors import LabError, excerpt
from ..models.conversation import tokens_covering
from ..models.model import Model
from ..models.prediction import shared_length
from ..models.transformer_model import TransformerModel
from ..transformer.linear import Linear

NOISE_SAMPLES = 10
NOISE_DEVIATIONS = 3


@dataclass(frozen=True, eq=False)
class Pair:
    clean: Tokens
    corrupt: Tokens
    noise: Change | None = None  # added to the corrupt prompt's embeddings

    @cached_property
    def first_difference(self) -> int:
        return self.noise.positions.start if self.noise else shared_length(self.clean, self.corrupt)

    @cached_property
    def partners(self) -> dict[int, int]:
        """For the clean prompt's positions, the corrupt one's.

        Prompts of unequal length are aligned from both ends, and the stretch that differs at its last token.
        """
        length = len(self.clean)
        shift = len(self.corrupt) - len(self.clean)
        if not shift:
            return {position: position for position in range(length)}
        opening = self.first_difference
        clean_rest = self.clean[opening:]
        corrupt_rest = self.corrupt[opening:]
        ending = shared_length(clean_rest[::-1], corrupt_rest[::-1])
        if ending < min(len(clean_rest), len(corrupt_rest)):
            ending += 1  # the last tokens that differ are partners too
        return {at: at for at in range(opening)} | {at: at + shift for at in range(length - ending, length)}


def _found_in(text: str, words: str) -> tuple[int, int]:
    """Where words stand once in a text. In "gave, [Mary]" the rest only tells which Mary is meant."""
    marked = re.fullmatch(r"(.*?)\[([^][]+)\](.*)", words, re.DOTALL) if words not in text else None
    before, own, after = map(re.escape, marked.groups() if marked else ("", words.strip(), ""))
    spelling = f"{before}({own}){after}"
    whole_words = rf"(?<!\w){spelling}(?!\w)"
    searches = (list(re.finditer(pattern, text)) for pattern in (whole_words, f"(?i){whole_words}", spelling))
    found = next(filter(None, searches), []) if own else []
    if not found:
        raise LabError(f"{excerpt(words)} is not in the prompt.")
    if len(found) > 1:
        raise LabError(
            f"{excerpt(words)} stands {len(found)} times in the text. Add a word beside it, and put [brackets] "
            "around the part that is meant."
        )
    return found[0].span(1)


def positions_of(model: Model, tokens: Tokens, words: str) -> range:
    """The tokens that spell some words of a text."""
    pieces = list(map(model.stream_decoder(()), tokens))
    return tokens_covering(pieces, list(accumulate(map(len, pieces))), *_found_in("".join(pieces), words))


def _deviation(embedding: Linear) -> float:
    total = squares = 0.0
    for rows in embedding.row_blocks():
        total += float(rows.sum(-1).sum(dtype=float))
        squares += float(np.vecdot(rows, rows).sum(dtype=float))
    count = embedding.outputs * embedding.inputs
    return float(np.sqrt(squares / count - (total / count) ** 2))


def noisy_pairs(model: TransformerModel, tokens: Tokens, subject: str, seed: int) -> list[Pair]:
    """Causal tracing, after Meng and others (2022): the corrupt prompt is the clean one with its subject blurred."""
    positions = positions_of(model, tokens, subject)
    embedding = model.net.embedding
    shape = (NOISE_SAMPLES, len(positions), embedding.inputs)
    deviation = _deviation(embedding) * model.net.config.embedding_scale
    noises = np.random.default_rng(seed).normal(0, NOISE_DEVIATIONS * deviation, shape).astype(np.float32)
    return [Pair(tokens, tokens, Change((0, "stream"), (), positions, noise, adds=True)) for noise in noises]
