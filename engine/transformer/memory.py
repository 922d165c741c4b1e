"""Keeping what was computed. Logits do not depend on the sampler, so most changes need no forward pass.

The *plain way* to compute a run is: the prompt in passes of `PASS` tokens, then one token at a time.
Any other way is faster or as fast, and rounds differently. Results say which way they came.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from cachetools import LRUCache

from ..arrays import Floats, Tokens
from ..work import Work
from .ablation import Ablation, mean_outputs, silence
from .cache import Cache
from .forward import Hook, forward, unembed
from .weights import Transformer

PASS = 256  # tokens fed at once: enough to keep BLAS busy, few enough to bound memory and waiting
LOOK_AHEAD = 64
PREDICTION_BUDGET = 64 * 2**20  # bytes
FRAGILE_SCORE = 2000  # GPT-2 stays in the hundreds; Pythia passes 100,000
TRACKS = 2  # the intact model and one set of heads off


@dataclass(frozen=True, eq=False)
class Prediction:
    logits: Floats  # [V]
    attention: Floats | None = None  # [layers, H, S]: the row of the last position
    plain: bool = True
    fragile: bool = False  # its attention scores are so large that their rounding has no useful bound

    def __post_init__(self) -> None:
        for array in (self.logits, self.attention):
            if array is not None:
                array.flags.writeable = False  # every run that passes this way shares it


@dataclass(frozen=True)
class Query:
    """What comes after `tokens`? They begin with `prompt`, or are a beginning of it."""

    prompt: Tokens
    tokens: Tokens
    ablation: Ablation


def shared_length(a: Tokens, b: Tokens) -> int:
    shorter = min(len(a), len(b))
    if a[:shorter] == b[:shorter]:
        return shorter
    return next(at for at in range(shorter) if a[at] != b[at])


class Track:
    """A cache together with the tokens that it holds. It is rewound to where a new text departs."""

    def __init__(self, net: Transformer, hook: Hook | None) -> None:
        self.net, self.hook = net, hook
        self.cache = Cache(net.config)
        self.tokens: Tokens = ()
        self.prompt: Tokens = ()
        self.plain = 0  # so many leading positions were computed the plain way for `prompt`

    def advance(self, prompt: Tokens, tokens: Tokens, plain: bool) -> bool:
        """Make one pass towards holding `tokens`. True if it holds them now."""
        if prompt != self.prompt:
            self.prompt, self.plain = prompt, 0
        start = shared_length(self.tokens, tokens)
        if plain:
            start = min(start, self.plain)
        if start == len(tokens):
            return True
        plain_end = min(start + PASS, len(prompt)) if start < len(prompt) else start + 1
        end = plain_end if plain or start < len(prompt) else min(start + PASS, len(tokens))
        self.tokens, self.plain, self.cache.length = tokens[:start], min(self.plain, start), start
        if len(tokens) > end:
            self.cache.reserve(len(tokens))
        forward(self.net, np.array([tokens[start:end]]), self.cache, self.hook)
        self.tokens = tokens[:end]
        if (start, end) == (self.plain, plain_end):
            self.plain = end
        return end == len(tokens)


def _size(prediction: Prediction) -> int:
    assert prediction.attention is not None
    key_and_objects = 16 * prediction.attention.shape[-1] + 1000
    return int(prediction.logits.nbytes + prediction.attention.nbytes + key_and_objects)


class Memory:
    """A transformer's predictions by token prefix, and its key-value caches, each within a bound."""

    def __init__(self, net: Transformer, reference: Tokens) -> None:
        self.net, self._reference = net, reference
        self._predictions = LRUCache[Query, Prediction](PREDICTION_BUDGET, _size)
        self._tracks = LRUCache[Ablation, Track](TRACKS)

    @cached_property
    def means(self) -> Floats:
        return mean_outputs(self.net, self._reference)

    def forget(self) -> None:
        self._predictions.clear()
        self._tracks.clear()

    def reach(self, query: Query, plain: bool = False) -> Work[Track]:
        """A track that holds the query's tokens and all of its prompt."""
        tokens = max(query.tokens, query.prompt, key=len)
        if query.ablation not in self._tracks:
            hook = silence([query.ablation.heads], self.means if query.ablation.by_mean else None)
            self._tracks[query.ablation] = Track(self.net, hook)
        track = self._tracks[query.ablation]
        while not track.advance(query.prompt, tokens, plain):
            yield len(track.tokens) / len(tokens)
        return track

    def predict(self, query: Query, ahead: Tokens = (), plain: bool = False) -> Work[Prediction]:
        """`ahead` are tokens that may come next: one pass over them costs little more than two steps."""
        known = self._predictions.get(query)
        if known and (known.plain or not plain):
            return known
        tokens = (query.tokens + ahead[:LOOK_AHEAD])[: self.net.config.context]
        track = yield from self.reach(Query(query.prompt, tokens, query.ablation), plain)
        first = len(query.tokens)
        logits = unembed(self.net, track.cache.stream[0, first - 1 : len(tokens)])
        attention = track.cache.attention(first - 1, len(tokens))[:, 0]
        is_plain = len(tokens) == first <= track.plain
        fragile = not is_plain and track.cache.largest_score(first - 1) > FRAGILE_SCORE
        for row, end in reversed(list(enumerate(range(first, len(tokens) + 1)))):
            known = Prediction(logits[row].copy(), attention[:, :, row, :end].copy(), is_plain, fragile)
            if _size(known) <= PREDICTION_BUDGET:
                self._predictions[Query(query.prompt, tokens[:end], query.ablation)] = known
        assert known
        return known

    def earlier_answer(self, prompt: Tokens, ablation: Ablation) -> Tokens:
        """What followed this prompt with other heads off, which is a good guess at what follows now."""
        own = self._tracks.get(ablation)
        if own and own.prompt == prompt:
            return ()
        others = [track.tokens[len(prompt) :] for track in self._tracks.values() if track.prompt == prompt]
        return max(others, key=len, default=())
