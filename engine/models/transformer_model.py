"""A model that runs a transformer, and the ways of looking into it."""

from collections.abc import Collection, Sequence

import numpy as np

from ..arrays import Flags, Floats, Tokens
from ..edits.hooks import Place, Recorder, hook_from
from ..edits.preparing import Preparer
from ..edits.resolved import Edits
from ..errors import LabError
from ..machine import keep_freed_memory
from ..transformer.attention import attention_weights, causal_mask
from ..transformer.config import Head
from ..transformer.forks import Past
from ..transformer.forward import forward
from ..transformer.passes import check_room
from ..transformer.sites import Hook, chained
from ..transformer.weights import Transformer, count_parameters
from ..work import Work
from .model import Model
from .prediction import Context, Prediction
from .prediction_cache import CachedText, PredictionCache


def _hook_for(preparer: Preparer, edits: Edits) -> Work[Hook]:
    return hook_from((yield from preparer.actions(edits)))


class TransformerModel(Model):
    reference_name: str

    def __init__(self, name: str, net: Transformer, reference: Tokens) -> None:
        """`reference` is the fixed text over which a site's mean is taken."""
        keep_freed_memory()
        self.name = name
        self.net = net
        self.reference = reference[: net.config.context]
        self.vocabulary = net.config.vocabulary
        self.context = net.config.context
        self.heads = net.config.all_heads
        self.parameters = count_parameters(net.config)
        self.preparer = preparer = Preparer(net, self.reference)
        self._cache = PredictionCache(net, lambda edits: _hook_for(preparer, edits))

    def forget(self) -> None:
        """Drop all that was computed before."""
        self._cache.clear()

    def predicting(self, context: Context) -> Work[Prediction]:
        return self._cache.predicting(context)

    def final_streams(self, context: Context) -> Work[list[Floats]]:
        """The stream after the last layer, at each position."""
        text = yield from self._cache.reading(context)
        return text.streams[: len(context.tokens)]

    def past(self, context: Context, room: int) -> Work[Past]:
        """For several texts that go on from this one by at most so many tokens."""
        text = yield from self._cache.reading(context)
        check_room(self.net.config, len(context.tokens) + room)
        return Past(text.cache, len(context.tokens), room)

    def recording(self, context: Context, places: Collection[Place]) -> Work[dict[Place, Floats]]:
        """The values at the last position, edits and all. That token is fed again, which changes no bit."""
        text = yield from self._cache.reading(context)
        recorder = Recorder(places)
        last = len(context.tokens) - 1
        forward(self.net, np.array([context.tokens[last:]]), text.cache, last, chained(text.hook, recorder))
        return {place: recorder[place][0] for place in places}

    def attention(self, context: Context, positions: range) -> Work[Floats]:
        """Where every head looks from these positions: [layers, H, positions, positions.stop]."""
        text = yield from self._cache.reading(context)
        groups = range(self.net.config.kv_heads)
        return np.array([self._weights(text, layer, groups, positions) for layer in range(self.layers)])

    def attention_of(self, heads: Sequence[Head], context: Context, positions: range) -> Work[dict[Head, Floats]]:
        """The same for a few heads: [positions, positions.stop] for each."""
        text = yield from self._cache.reading(context)
        config = self.net.config
        rows: dict[Head, Floats] = {}
        for head in heads:
            if head not in rows:
                group = config.group_of(head.number)
                weights = self._weights(text, head.layer, range(group, group + 1), positions)
                rows |= {Head(head.layer, group * len(weights) + at): own for at, own in enumerate(weights)}
        return {head: rows[head] for head in heads}

    def head_inputs(self, head: Head, context: Context) -> Work[tuple[Floats, Floats, Floats, Flags]]:
        """At the last position: its query [D], the keys and the values [S, D], and which of them it may look at."""
        text = yield from self._cache.reading(context)
        end = len(context.tokens)
        queries, keys, values = text.cache.layers[head.layer]
        group = self.net.config.group_of(head.number)
        mask = self._mask(text, head.layer, range(end - 1, end))[0, 0]
        return (
            queries[0, head.number, end - 1].copy(),
            keys[0, group, :, :end].T.copy(),
            values[0, group, :end].copy(),
            mask,
        )

    def _mask(self, text: CachedText, layer: int, positions: range) -> Flags:
        usual = causal_mask(positions.start, len(positions), self.net.config.kind(layer).window)
        return text.hook(layer, positions.start, "mask", usual)

    def _weights(self, text: CachedText, layer: int, groups: range, positions: range) -> Floats:
        queries, keys, _ = text.cache.layers[layer]
        per_group = queries.shape[1] // keys.shape[1]
        queries = queries[:, groups.start * per_group : groups.stop * per_group, positions.start : positions.stop]
        keys = keys[:, groups.start : groups.stop, :, : positions.stop]
        mask = self._mask(text, layer, positions)
        weights: Floats = attention_weights(self.net, self.net.layers[layer], queries, keys, mask)[0]
        return weights


def needs_transformer(model: Model, what: str) -> TransformerModel:
    if not isinstance(model, TransformerModel):
        raise LabError(f"{model.name} only counts word pairs, so it has no {what}. Try tiny.")
    return model
