"""The commands `heads`, `lens`, `inside` and `score` as functions. `settings` are an `Experiment`'s fields."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Flags, Floats
from ..models.model import Model
from ..transformer.config import Head
from ..work import finish
from .cases import Prompts, cases_asked
from .questions import Spot, at_each, following_layers, head_to_follow, mapping_heads, scoring_text, spot_of
from .results import HeadMap, Lens, TextScores, mean_head_map, mean_lens
from .token_path import head_working, token_path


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


def _spots(
    model: Model, prompt: str | None, prompts: Prompts | None, after: str, settings: dict[str, Any], **given: str | None
) -> list[Spot]:
    base, cases = cases_asked(model, prompt, prompts, after, settings, **given)
    return [spot_of(base, case, after) for case in cases]


def heads(
    model: Model,
    prompt: str | None = None,
    *,
    target: str | None = None,
    versus: str | None = None,
    prompts: Prompts | None = None,
    after: str = "",
    **settings: Any,
) -> HeadMap:
    """What each head does to the next token: its direct effect, and the measure without it."""
    spots = _spots(model, prompt, prompts, after, settings, target=target, versus=versus)
    return mean_head_map(finish(at_each(spots, partial(mapping_heads, by_mean=settings.get("ablate") == "mean"))))


def lens(
    model: Model,
    prompt: str | None = None,
    *,
    target: str | None = None,
    versus: str | None = None,
    prompts: Prompts | None = None,
    after: str = "",
    top: int = 5,
    **settings: Any,
) -> Lens:
    """What the model would say if it stopped after each layer."""
    spots = _spots(model, prompt, prompts, after, settings, target=target, versus=versus)
    return mean_lens(finish(at_each(spots, partial(following_layers, top=top))))


def inside(
    model: Model,
    prompt: str | None = None,
    *,
    head: str | Head | None = None,
    target: str | None = None,
    after: str = "",
    **settings: Any,
) -> InsideToken:
    """The last token's way through the model, and through one head."""
    [spot] = _spots(model, prompt, None, after, settings, target=target)
    step = spot.model, spot.context, finish(spot.target()).token
    chosen = finish(head_to_follow(*step, head))
    path = finish(token_path(*step))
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


def score(model: Model, text: str = "", **settings: Any) -> TextScores:
    """How well the model foresees a text, token by token. The text is fed as it stands."""
    return finish(scoring_text(model, text, settings))
