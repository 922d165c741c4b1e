"""Switching off every head in turn."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Tokens
from ..transformer.ablation import silence
from ..transformer.config import Head
from ..transformer.forward import add_layer, attend, embed
from ..transformer.weights import Layer, Transformer

BATCH_POSITIONS = 1024  # texts × tokens in one batch: BLAS is near its best, and results still come often


@dataclass(frozen=True, eq=False)
class Sweep:
    baseline: float
    ablated: Floats  # [layers, H]: the measure without each head; NaN where it is not known yet

    @property
    def progress(self) -> float:
        return float(np.isfinite(self.ablated).mean())


def sweep(
    net: Transformer,
    tokens: Tokens,
    measure: Callable[[Floats], Floats],
    means: Floats | None = None,
    off: frozenset[Head] = frozenset(),
    last_only: bool = True,
) -> Generator[Sweep, None, Sweep]:
    """Yields the results so far, often. `measure` takes final streams [B, T, W] to one number each.

    Heads in `off` are off throughout. The layers under a head are the same as with it, and run once.
    The top layers come first, since they cost least.
    """
    config, kept = net.config, slice(-1, None) if last_only else slice(None)
    result = Sweep(np.nan, np.full((config.layers, config.heads), np.nan))

    def attend_to(x: Floats, layer: Layer) -> Floats:
        outputs = attend(x, layer, config)
        if hook := silence([off] * len(x), means):
            hook(layer.index, x, outputs)
        return outputs

    x, intact = embed(net, np.array([tokens])), []
    for layer in net.layers:
        outputs = attend_to(x, layer)
        intact.append((x, outputs))
        x = add_layer(x, outputs, layer, config)
        yield result
    result = Sweep(float(measure(x[:, kept])[0]), result.ablated)

    def without(heads: Sequence[Head]) -> Generator[Sweep, None, Floats]:
        """A batch that grows: a head's text joins it in that head's layer."""
        x = intact[0][0][:0]
        for layer in net.layers[heads[0].layer :]:
            numbers = [head.number for head in heads if head.layer == layer.index]
            stream, outputs = (np.repeat(array, len(numbers), 0) for array in intact[layer.index])
            outputs[range(len(numbers)), numbers] = 0 if means is None else means[layer.index, numbers, None]
            if len(x):
                stream, outputs = (
                    np.concatenate([x, stream]),
                    np.concatenate([attend_to(x, layer), outputs]),
                )
            if layer is net.layers[-1]:
                stream, outputs = stream[:, kept], outputs[:, :, kept]
            x = add_layer(stream, outputs, layer, config)
            yield result
        return measure(x)

    size, all_heads = max(1, BATCH_POSITIONS // len(tokens)), config.all_heads
    for end in range(len(all_heads), 0, -size):
        start, ablated = max(end - size, 0), result.ablated.copy()
        ablated.flat[start:end] = yield from without(all_heads[start:end])
        result = Sweep(result.baseline, ablated)
        yield result
    return result
