"""How well a model foresees a given text, token by token."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Tokens, log_softmax
from ..models.model import Model
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..sampling.ranking import rank_of
from ..transformer.forward import unembed
from ..work import Work, part_of

UNEMBEDDED_AT_ONCE = 96
ROWS_AT_ONCE = 8  # of logits: few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Scores:
    """One entry for each token but the first, which nothing predicts."""

    log_p: Floats
    rank: Ints  # 1 for the likeliest
    bits: Floats  # the entropy of the prediction

    @property
    def perplexity(self) -> float:
        """As unsure, on average, as if it chose among this many equally likely tokens."""
        with np.errstate(over="ignore"):
            return float(np.exp(-self.log_p.mean(dtype=np.float64)))


def scoring(model: Model, context: Context) -> Work[Scores]:
    tokens, count = context.tokens, len(context.tokens) - 1
    scores = Scores(np.empty(count), np.empty(count, int), np.empty(count))
    if isinstance(model, TransformerModel):
        streams = yield from part_of(model.final_streams(context.until(count)), 0, 2)
        for start in range(0, count, UNEMBEDDED_AT_ONCE):
            _fill(scores, start, unembed(model.net, np.array(streams[start : start + UNEMBEDDED_AT_ONCE])), tokens)
            yield (1 + start / count) / 2
    else:
        for start in range(count):
            prediction = yield from model.predicting(context.until(start + 1))
            _fill(scores, start, prediction.logits[None], tokens)
    return scores


def _fill(scores: Scores, first: int, all_logits: Floats, tokens: Tokens) -> None:
    for offset in range(0, len(all_logits), ROWS_AT_ONCE):
        logits = all_logits[offset : offset + ROWS_AT_ONCE]
        places = slice(first + offset, first + offset + len(logits))
        following = np.arange(len(logits)), np.array(tokens[1:][places])
        log_p = log_softmax(logits)
        scores.log_p[places] = log_p[following]
        scores.rank[places] = [rank_of(row, token) for row, token in zip(logits, following[1], strict=True)]
        scores.bits[places] = np.abs(np.vecdot(np.exp(log_p), log_p.clip(min=-1e4))) / math.log(2)


def divergence(intact_logits: Floats, logits: Floats) -> float:
    """KL(intact ‖ changed) in nats: what is lost by going by the changed model where the intact one is right."""
    log_intact, log_changed = (log_softmax(x.astype(np.float64)) for x in (intact_logits, logits))
    return max(float((np.exp(log_intact) * (log_intact - log_changed)).sum()), 0.0)
