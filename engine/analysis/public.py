"""The commands `heads`, `lens`, `inside` and `score` as functions. `settings` are an `Experiment`'s fields."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..errors import LabError
from ..generation.experiment import Experiment
from ..models.model import Framing, Model
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel, needs_transformer
from ..transformer.config import Head
from ..work import finish
from .inside import logit_lens, look_inside
from .questions import HeadMap, TextScores, context_of, head_to_follow, mapping_heads, scoring_text, token_to_follow
from .token_path import head_working, token_path


@dataclass(frozen=True, eq=False)
class Lens:
    target: str
    after: tuple[str, ...]  # the rows of the arrays: "embed", "L0", "L1", ...
    p_target: Floats = field(repr=False)
    rank_target: Ints = field(repr=False)
    top_ids: Ints = field(repr=False)  # [rows, top]
    top_p: Floats = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class InsideToken:
    tokens: tuple[str, ...]
    target: str
    logit: float  # the sum of the pushes, the bias and the mean logit
    bias: float
    mean_logit: float
    parts: tuple[str, ...]  # the rows of the next three: "embedding", "L0.attn", "L0.mlp", ...
    added: Floats  # [parts, W]
    streams: Floats  # [parts, W]
    pushes: Floats  # [parts]
    embedding: Floats  # [W]
    neurons: Floats  # [layers, N]
    head: Head
    query: Floats  # [D]
    keys: Floats  # [S, D]
    values: Floats  # [S, D]
    scores: Floats  # [S]
    mask: Flags  # [S]
    weights: Floats  # [S]
    output: Floats  # [D]


def _step(experiment: Experiment, after: str, target: str | None) -> tuple[TransformerModel, Context, int]:
    model, context = needs_transformer(experiment.model, "layers"), context_of(experiment, after)
    return model, context, finish(token_to_follow(model, context, target))


def heads(
    model: Model, prompt: str, *, target: str | None = None, versus: str | None = None, after: str = "", **settings: Any
) -> HeadMap:
    """What each head does to the next token: its direct effect, and the measure without it."""
    if versus is not None and target is None:
        raise LabError("versus needs a target to be set against.")
    experiment = Experiment(model, prompt, **settings)
    return finish(mapping_heads(*_step(experiment, after, target), versus, experiment.ablate == "mean"))


def lens(
    model: Model, prompt: str, *, target: str | None = None, after: str = "", top: int = 5, **settings: Any
) -> Lens:
    """What the model would say if it stopped after each layer."""
    transformer, context, token = _step(Experiment(model, prompt, **settings), after, target)
    rows = logit_lens(finish(look_inside(transformer, context)), token, max(top, 1))
    return Lens(
        model.label(token),
        after=tuple(row.after for row in rows),
        p_target=np.array([row.p_token for row in rows]),
        rank_target=np.array([row.rank_token for row in rows]),
        top_ids=np.array([[each for each, _ in row.top] for row in rows]),
        top_p=np.array([[p for _, p in row.top] for row in rows]),
    )


def inside(
    model: Model,
    prompt: str,
    *,
    head: str | Head | None = None,
    target: str | None = None,
    after: str = "",
    **settings: Any,
) -> InsideToken:
    """The last token's way through the model, and through one head."""
    step = _step(Experiment(model, prompt, **settings), after, target)
    chosen, path = finish(head_to_follow(*step, head)), finish(token_path(*step))
    working = finish(head_working(path, chosen))
    of_head = ("head", "query", "keys", "values", "scores", "mask", "weights", "output")
    return InsideToken(
        tokens=tuple(map(model.label, path.context.tokens)),
        target=model.label(path.target),
        parts=tuple(part.name for part in path.parts),
        added=np.array([part.added for part in path.parts]),
        streams=np.array([part.stream for part in path.parts]),
        pushes=np.array([part.push for part in path.parts]),
        **{name: getattr(path, name) for name in ("logit", "bias", "mean_logit", "embedding", "neurons")},
        **{name: getattr(working, name) for name in of_head},
    )


def score(
    model: Model, text: str, *, bos: bool | None = None, chat: bool = False, date: str | None = None, **edits: Any
) -> TextScores:
    """How well the model foresees a text, token by token. The text is fed as it stands."""
    return finish(scoring_text(model, text, Framing(bos, chat, date, whole=True), **edits))
