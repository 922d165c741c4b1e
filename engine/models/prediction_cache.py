"""Keeping what a transformer has computed. Logits do not depend on the sampler, so most changes need no pass."""

from collections.abc import Callable
from functools import partial

import numpy as np
from cachetools import LRUCache

from ..arrays import Floats, Tokens
from ..edits.resolved import Edits
from ..transformer.forward import forward, unembed
from ..transformer.kv_cache import KVCache
from ..transformer.passes import check_room, pass_length
from ..transformer.sites import Hook
from ..transformer.weights import Transformer
from ..work import Work
from .prediction import Context, Prediction, shared_length

PREDICTION_BYTES = 64 * 2**20
CACHED_TEXTS = 2  # the intact model's, and an edited one's
GUESSED_TOKENS = 5  # with the token at hand they fill a tile of the kernels, which costs little more than one


class CachedText:
    """A key-value cache with the tokens that it holds. A new text takes over from where it departs."""

    def __init__(self, net: Transformer, hook: Hook) -> None:
        self.net, self.hook = net, hook
        self.cache = KVCache()
        self.tokens: Tokens = ()
        self.streams: list[Floats] = []  # the final one of each position

    def holds(self, tokens: Tokens) -> bool:
        return self.tokens[: len(tokens)] == tokens

    def advance(self, tokens: Tokens) -> None:
        """Make one pass towards holding these tokens."""
        start = shared_length(self.tokens, tokens)
        if len(tokens) > self.cache.room:
            room = min(len(tokens) + max(64, len(tokens) // 4), self.net.config.context)
            check_room(self.net.config, room - self.cache.room)
            self.cache.room = room
        self.tokens = tokens[:start]  # so that an interrupted pass leaves nothing half true
        new = tokens[start:]
        if len(new) > 1:
            new = new[: pass_length(self.net.config)]
        self.streams[start:] = forward(self.net, np.array([new]), self.cache, start, self.hook)[0]
        self.tokens += new


class PredictionCache:
    """Predictions by their context, and the last texts' key-value caches, each within a bound."""

    def __init__(self, net: Transformer, hook_for: Callable[[Edits], Work[Hook]]) -> None:
        self._net, self._hook_for = net, hook_for
        self._texts = LRUCache[Edits, CachedText](CACHED_TEXTS)
        # An entry keeps the logits alive. Its size counts its key too.
        self._predictions = LRUCache[Context, tuple[Prediction, Floats, int]](PREDICTION_BYTES, lambda entry: entry[2])

    def clear(self) -> None:
        self._predictions.clear()
        self._texts.clear()

    def reading(self, context: Context) -> Work[CachedText]:
        """A cache that holds the context. Use it before the next yield, when other work may move it."""
        text = self._texts.get(context.edits)
        if text is None:
            text = CachedText(self._net, (yield from self._hook_for(context.edits)))
            text = self._texts.setdefault(context.edits, text)
        while not text.holds(context.tokens):
            text.advance(context.tokens)
            if len(text.tokens) < len(context.tokens):
                yield len(text.tokens) / len(context.tokens)
        return text

    def predicting(self, context: Context) -> Work[Prediction]:
        if known := self._predictions.get(context):
            return known[0]
        tokens = context.tokens + self._guess(context.tokens)
        text = yield from self.reading(Context(tokens, context.edits))
        streams = np.array(text.streams[len(context.tokens) - 1 : len(tokens)])
        predictions = []
        ends = range(len(context.tokens), len(tokens) + 1)
        for end, stream, row in zip(ends, streams, unembed(self._net, streams), strict=True):
            logits = row.copy()
            predictions.append(Prediction(partial(unembed, self._net, stream), logits))
            size = logits.nbytes + stream.nbytes + 8 * end + 1000
            if size <= PREDICTION_BYTES:
                self._predictions[Context(tokens[:end], context.edits)] = predictions[-1], logits, size
        return predictions[0]

    def _guess(self, tokens: Tokens) -> Tokens:
        """What followed these tokens before, as under other edits. A right guess saves a reading of the weights."""
        for text in list(self._texts.values()):
            if len(text.tokens) > len(tokens) and text.holds(tokens):
                return text.tokens[len(tokens) : len(tokens) + GUESSED_TOKENS]
        return ()
