"""A closer look at one position of a run, which may lie in the prompt or in the answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, softmax
from ..generation.run import Run, Step
from ..models.model import TransformerModel
from ..sampling.chain import Moment
from ..transformer.ablation import INTACT, Ablation
from ..transformer.config import Head
from ..transformer.memory import Query
from ..work import Work
from .inside import LensRow, Target, direct_effects, logit_lens, look_inside
from .scoring import divergence


@dataclass(frozen=True, eq=False)
class Intact:
    """What the model would say here with all heads on, given the same text so far."""

    probabilities: Floats
    divergence: float


def query_at(run: Run, position: int, ablation: Ablation | None = None) -> Query:
    """The text before the token at this position of the prompt and answer together."""
    return Query(run.prompt_ids, (run.prompt_ids + run.ids)[:position], ablation or run.experiment.ablation)


def prompt_step(run: Run, position: int) -> Work[Step]:
    """What the model made of a token that it was given."""
    experiment, query, token = run.experiment, query_at(run, position), run.prompt_ids[position]
    model = experiment.model
    prediction = yield from model.predict(query)
    moment = Moment(experiment.seed, query.tokens, (), model.breaks_repeat)
    return Step(token, model.label(token), prediction.logits, prediction.attention, experiment.sampler, moment, model)


def prompt_attention(
    model: TransformerModel, query: Query, heads: Sequence[Head], positions: range
) -> Work[dict[tuple[Head, int], Floats]]:
    """For each of these heads and positions of the prompt, the row of the step before it."""
    track = yield from model.memory.reach(query)
    blocks = {head: track.cache.head_attention(head, positions.start - 1, positions.stop - 1) for head in heads}
    return {(head, at): row[:at] for head, rows in blocks.items() for at, row in zip(positions, rows, strict=True)}


def intact_at(run: Run, position: int, step: Step) -> Work[Intact]:
    ahead = run.ids[position - len(run.prompt_ids) : -1] if position >= len(run.prompt_ids) else ()
    prediction = yield from run.experiment.model.predict(query_at(run, position, INTACT), ahead)
    return Intact(softmax(prediction.logits), divergence(prediction.logits, step.logits))


def lens_at(model: TransformerModel, query: Query, token: int) -> Work[list[LensRow]]:
    return logit_lens((yield from look_inside(model, query)), token)


def direct_at(model: TransformerModel, query: Query, token: int) -> Work[Floats]:
    return direct_effects((yield from look_inside(model, query)), Target(token))


def strongest_heads(values: Floats, count: int) -> list[Head]:
    """By the size of a figure [layers, H], passing over those that are not known yet."""
    order = np.argsort(-np.abs(values), axis=None, kind="stable")[:count]
    return [Head(*divmod(int(at), values.shape[1])) for at in order if np.isfinite(values.flat[at])]
