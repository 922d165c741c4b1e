"""How well a model foresees a given text, token by token."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Tokens, log_softmax
from ..edits.resolved import Edits
from ..errors import LabError
from ..models.model import Model
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..sampling.ranking import rank_of
from ..transformer.forward import unembed
from ..work import Work, finish, part_of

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
        return perplexity(self.log_p)


def perplexity(log_p: Floats) -> float:
    """As unsure, on average, as if it chose among this many equally likely tokens."""
    with np.errstate(over="ignore"):
        return float(np.exp(-log_p.mean(dtype=np.float64)))


def logits_along(model: Model, context: Context) -> Work[Iterator[Floats]]:
    """The logits after each token, in blocks that are made as they are taken, since all would be too large."""
    starts = range(0, len(context.tokens), UNEMBEDDED_AT_ONCE)
    if isinstance(model, TransformerModel):
        streams = yield from model.final_streams(context)
        return (unembed(model.net, np.array(streams[start : start + UNEMBEDDED_AT_ONCE])) for start in starts)
    ends = range(1, len(context.tokens) + 1)
    return (
        np.array([finish(model.predicting(context.until(end))).logits for end in ends[start:][:UNEMBEDDED_AT_ONCE]])
        for start in starts
    )


def scoring(model: Model, context: Context) -> Work[Scores]:
    tokens = context.tokens
    count = len(context.tokens) - 1
    scores = Scores(np.empty(count), np.empty(count, int), np.empty(count))
    done = 0
    for logits in (yield from part_of(logits_along(model, context.until(count)), 0, 2)):
        _fill(scores, done, logits, tokens)
        done += len(logits)
        yield (1 + done / count) / 2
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
    return float(kl(*(log_softmax(each.astype(np.float64)) for each in (intact_logits, logits))))


def kl(log_p: Floats, log_q: Floats) -> Floats:
    """KL(p ‖ q) along the last axis. A token that p rules out counts for nothing."""
    p = np.exp(log_p)
    nats: Floats = np.vecdot(p, np.subtract(log_p, log_q, out=np.zeros_like(p), where=p > 0)).clip(min=0)
    return nats


def check_scorable(model: Model, ids: Tokens, edits: Edits) -> None:
    if len(ids) < 2:
        raise LabError(f"Nothing predicts a first {model.unit}, so the text needs at least two.")
    edits.check_reach(len(ids) - 1, wholly=False)  # the last token is scored, and not fed
