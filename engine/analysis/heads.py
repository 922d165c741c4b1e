"""What each head is for: its effect on a choice, and the patterns that it follows."""

from collections.abc import Generator

import numpy as np

from ..arrays import Floats
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..sampling.draw import mulberry32
from ..transformer.forward import unembed
from ..work import Work, part_of
from .sweep import Sweep, sweep
from .targets import Target

REPEAT_LENGTH = 50
REPEATED_TEXTS = 4  # on one alone, a score varies by about 0.02


def ablation_effects(
    model: TransformerModel, context: Context, target: Target, by_mean: bool = False
) -> Generator[Sweep, None, Sweep]:
    def measure(streams: Floats) -> Floats:
        return target.measure(unembed(model.net, streams[:, -1]))

    return sweep(model, context, measure, by_mean, last_only=True)


def pattern_scores(model: TransformerModel) -> Work[dict[str, Floats]]:
    """Each head's mean attention [layers, H] on random tokens that come twice, in three patterns.

    previous: to the token before. duplicate: to this token's first occurrence. induction: to the token
    after that first occurrence, which is the one that will come next.
    """
    count = min(REPEAT_LENGTH, model.context // 2)
    # How far back each pattern looks, and the first position that can.
    stripes = {"induction": (count - 1, count), "previous": (1, 1), "duplicate": (count, count)}
    means: dict[str, list[Floats]] = {name: [] for name in stripes}
    for seed in range(1, REPEATED_TEXTS + 1):
        once = tuple((mulberry32(seed, count) * model.vocabulary).astype(int).tolist())
        attending = model.attention(Context(once + once), range(2 * count))
        yield (seed - 1) / REPEATED_TEXTS
        rows = yield from part_of(attending, seed - 1, REPEATED_TEXTS)  # [layers, H, S, S]
        for name, (back, first) in stripes.items():
            positions = np.arange(first, 2 * count)
            means[name].append(rows[..., positions, positions - back].mean(-1))
    return {name: np.mean(values, axis=0) for name, values in means.items()}
