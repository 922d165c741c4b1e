"""Switching off every head in turn."""

from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..edits.hooks import hook_from
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..transformer.forward import embed, run_layer
from ..transformer.kv_cache import KVCache
from ..transformer.sites import site_of
from ..work import reporting
from .variants import SharedRun, Variant, running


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
    model: TransformerModel,
    context: Context,
    measure: Callable[[Floats], Floats],
    by_mean: bool = False,
    last_only: bool = False,
) -> Generator[Sweep, None, Sweep]:
    """Yields the results so far, often. `measure` takes final streams [B, T, W] to one number each.
    If it reads the last position alone, `last_only` saves the work on the others.

    The context's edits act throughout. The layers under a head are the same as with it, and run once.
    The top layers come first, since they cost least.
    """
    net, config = model.net, model.net.config
    result = Sweep(np.nan, np.full((config.layers, config.heads), np.nan))

    def so_far(_: float) -> Sweep:
        return result

    edits = yield from reporting(model.preparer.actions(context.edits), so_far)
    hook = hook_from(edits)

    x = embed(net, np.array([context.tokens]))
    entering = []
    for layer in net.layers:
        entering.append(x[0])
        x = run_layer(net, layer, x, KVCache(), 0, hook)
        yield result
    result = Sweep(float(measure(x)[0]), result.ablated)

    shared = SharedRun(net, entering, KVCache())
    for batch in shared.batches(len(model.heads)):
        variants = []
        for head in model.heads[batch]:
            off = yield from reporting(model.preparer.switching_off(site_of(head), by_mean), so_far)
            variants.append(Variant(head.layer, [off]))
        streams = yield from reporting(running(shared, variants, edits, last_only=last_only), so_far)
        ablated = result.ablated.copy()
        ablated.flat[batch] = measure(streams)
        result = Sweep(result.baseline, ablated)
        yield result
    return result
