"""The simplest language model: count which word follows which."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Tokens
from ..errors import LabError, excerpt
from ..work import Work
from .model import Model
from .prediction import Context, Prediction


def words_of(text: str) -> list[str]:
    """Lower-case words. Punctuation and signs part them, but an apostrophe or a hyphen inside one stays."""
    text = unicodedata.normalize("NFC", text).lower().replace("’", "'").replace("--", " ")
    gaps = {ord(c): " " for c in set(text) if unicodedata.category(c)[0] in "PSC" and c not in "'-\u200c\u200d"}
    return [word for chunk in text.translate(gaps).split() if (word := chunk.strip("'-"))]


class Bigram(Model):
    kind, unit = "word-pair counts", "word"
    context, usual_tokens = 4096, 30

    def __init__(self, name: str, text: str) -> None:
        sequence = words_of(text)
        if len(sequence) < 2:
            raise LabError(f"{name} holds fewer than two words, so there are no pairs to count.")
        self.name = name
        self.words = sorted(set(sequence))  # so equal counts rank alphabetically
        self._ids = {word: token for token, word in enumerate(self.words)}
        self.followers: dict[int, Counter[int]] = defaultdict(Counter)
        for (word, follower), count in Counter(pairwise(self._ids[word] for word in sequence)).items():
            self.followers[word][follower] = count
        self.vocabulary = len(self.words)
        self.parameters = sum(map(len, self.followers.values()))
        self.examples = tuple(word for word, _ in Counter(sequence[:-1]).most_common(8))

    def encode(self, text: str) -> Tokens:
        words = words_of(text)
        for word in words:
            if word not in self._ids:
                similar = get_close_matches(word, self.words[:20_000]) or self.examples[:3]
                raise LabError(f"{excerpt(word)} is not in the text of {self.name}. Try: {', '.join(similar)}.")
        return tuple(self._ids[word] for word in words)

    def label(self, token: int) -> str:
        return f" {self.words[token]}"

    def stream_decoder(self, before: Tokens) -> Callable[[int], str]:
        gaps = iter(() if before else ("",))  # no space before the very first word
        return lambda token: next(gaps, " ") + self.words[token]

    def ends(self, token: int) -> bool:
        return token not in self.followers

    def predicting(self, context: Context) -> Work[Prediction]:
        yield from ()
        last = context.tokens[-1]
        if self.ends(last):
            raise LabError(f"No word ever follows {excerpt(self.words[last])} in the text of {self.name}.")
        return Prediction(partial(self._logits_after, last))

    def _logits_after(self, last: int) -> Floats:
        counts = self.followers[last]
        logits = np.full(self.vocabulary, -np.inf)
        # Shares and not raw counts: wherever there is a choice the logits are below 0, so that a
        # repeat penalty, which multiplies, always bites.
        logits[list(counts)] = np.log(np.array(list(counts.values())) / counts.total())
        return logits
