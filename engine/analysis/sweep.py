"""Switching off every head in turn."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..edits.hooks import ALL_TEXTS, Action, Texts, acting
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..transformer.config import Head
from ..transformer.forward import embed, run_layer
from ..transformer.kv_cache import KVCache
from ..transformer.sites import site_of
from ..work import reporting

BATCH_POSITIONS = 1024  # texts × tokens in one batch: the kernels are near their best, and results still come often


@dataclass(frozen=True, eq=False)
class Sweep:
    baseline: float
    ablated: Floats  # [layers, H]: the measure without each head; NaN where it is not known yet

    @property
    def progress(self) -> float:
        """Of the work: a head costs a pass through its own layer and those above."""
        costs = np.arange(len(self.ablated), 0, -1)
        return float(np.average(np.isfinite(self.ablated).mean(1), weights=costs))


def sweep_products(model: TransformerModel, tokens: int) -> float:
    """What a sweep costs. On average a head has half of the layers above it."""
    return len(model.heads) * tokens * model.net.config.products_per_token / 2


def sweep(
    model: TransformerModel, context: Context, measure: Callable[[Floats], Floats], by_mean: bool = False
) -> Generator[Sweep, None, Sweep]:
    """Yields the results so far, often. `measure` takes final streams [B, T, W] to one number each.

    The context's edits act throughout. The layers under a head are the same as with it, and run once.
    The top layers come first, since they cost least.
    """
    net, config = model.net, model.net.config
    result = Sweep(np.nan, np.full((config.layers, config.heads), np.nan))
    edits = yield from reporting(model.preparer.actions(context.edits), lambda _: result)
    throughout: list[tuple[Action, Texts]] = [(action, ALL_TEXTS) for action in edits]

    x, entering = embed(net, np.array([context.tokens])), []
    for layer in net.layers:
        entering.append(x)
        x = run_layer(net, layer, x, KVCache(), 0, acting(throughout))
        yield result
    result = Sweep(float(measure(x)[0]), result.ablated)

    def without(heads: Sequence[Head]) -> Generator[Sweep, None, Floats]:
        """A batch that grows: a head's text joins it in that head's layer."""
        x = entering[0][:0]
        for layer in net.layers[heads[0].layer :]:
            joining, actions = [head for head in heads if head.layer == layer.index], list(throughout)
            for row, head in enumerate(joining, len(x)):
                off = yield from reporting(model.preparer.switching_off(site_of(head), by_mean), lambda _: result)
                actions.append((off, slice(row, row + 1)))
            x = np.concatenate([x, *[entering[layer.index]] * len(joining)])
            x = run_layer(net, layer, x, KVCache(), 0, acting(actions, len(x)))
            yield result
        return measure(x)

    size = max(1, BATCH_POSITIONS // len(context.tokens))
    for end in range(len(model.heads), 0, -size):
        start, ablated = max(end - size, 0), result.ablated.copy()
        ablated.flat[start:end] = yield from without(model.heads[start:end])
        result = Sweep(result.baseline, ablated)
        yield result
    return result
