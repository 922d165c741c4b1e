"""What `heads`, `lens`, `inside` and `score` work out, for the commands and for Python alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..errors import LabError
from ..generation.experiment import Experiment
from ..generation.resolving import framed
from ..models.model import Model
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel, needs_transformer
from ..transformer.config import Head
from ..transformer.sites import parse_heads
from ..work import Work, part_of, reporting
from .cases import Case, naming
from .closeups import direct_at, strongest_heads
from .heads import ablation_effects
from .residual import direct_effects, logit_lens, residual_at
from .results import HeadMap, Lens, TextScores
from .scoring import check_scorable, scoring
from .targets import Target, check_versus, single_token

Result = TypeVar("Result")


def context_of(experiment: Experiment, after: str = "") -> Context:
    """The prompt and the answer so far, with the experiment's edits, all of which must be able to act there."""
    tokens = experiment.model.read(experiment.prompt, replace(experiment.framing, after=after)).ids
    experiment.edits.check_reach(len(tokens))
    return Context(tokens, experiment.edits)


class Spot(NamedTuple):
    """A text so far, and what is followed there. With no token named, it is the likeliest."""

    model: TransformerModel
    context: Context
    token: int | None
    versus: int | None

    def target(self) -> Work[Target]:
        if self.token is not None:
            return Target(self.token, self.versus)
        return Target(int((yield from self.model.predicting(self.context)).logits.argmax()))


def spot_of(base: Experiment, case: Case, after: str = "") -> Spot:
    model = needs_transformer(base.model, "heads or layers")
    with naming(case):
        check_versus(case.target, case.versus)
        token, versus = (None if text is None else single_token(model, text) for text in (case.target, case.versus))
        return Spot(model, context_of(base.having(prompt=case.prompt), after), token, versus)


def at_each(spots: Sequence[Spot], work: Callable[[Spot], Work[Result]]) -> Work[list[Result]]:
    results = []
    for index, spot in enumerate(spots):
        results.append((yield from part_of(work(spot), index, len(spots))))
    return results


def head_to_follow(model: TransformerModel, context: Context, token: int, name: str | Head | None) -> Work[Head]:
    if name is None:
        return strongest_heads((yield from direct_at(model, context, Target(token))), 1)[0]
    head, *others = parse_heads(str(name))
    if others or head not in model.heads:
        raise LabError(f"Name one head of {model.name}, from L0H0 to {model.heads[-1]}.")
    return head


def mapping_heads(spot: Spot, by_mean: bool) -> Work[HeadMap]:
    model, context = spot.model, spot.context
    target = yield from reporting(spot.target(), lambda _: 0.0)
    direct = direct_effects((yield from reporting(residual_at(model, context), lambda _: 0.0)), target)
    sweep = yield from reporting(ablation_effects(model, context, target, by_mean), lambda so_far: so_far.progress)
    return HeadMap(target.in_words(model), model.label(target.token), sweep.baseline, sweep.ablated, direct)


def following_layers(spot: Spot, top: int) -> Work[Lens]:
    target = yield from spot.target()
    rows = logit_lens((yield from residual_at(spot.model, spot.context)), target, max(top, 1))
    return Lens(
        spot.model.label(target.token),
        after=tuple(row.after for row in rows),
        p_target=np.array([row.p_token for row in rows]),
        rank_target=np.array([row.rank_token for row in rows]),
        measure=np.array([row.measure for row in rows]),
        top_ids=np.array([[each for each, _ in row.top] for row in rows]),
        top_p=np.array([[p for _, p in row.top] for row in rows]),
    )


def scoring_text(model: Model, text: str, settings: Mapping[str, Any]) -> Work[TextScores]:
    text, framing, edits = framed(model, text, settings, whole=True)
    ids = model.read(text, framing).ids
    check_scorable(model, ids, edits)
    edits.check_reach(len(ids))
    scores = yield from scoring(model, Context(ids, edits))
    return TextScores(ids, tuple(map(model.label, ids)), scores.perplexity, scores.log_p, scores.rank, scores.bits)
