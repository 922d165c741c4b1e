"""What `heads`, `lens`, `inside` and `score` work out, for the commands and for Python alike."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..arrays import Floats, Ints, Tokens
from ..edits.kinds import Hide, Patch, Steer, parse_hidden
from ..errors import LabError
from ..generation.experiment import Experiment
from ..generation.resolving import resolve_edits
from ..models.model import Framing, Model
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..transformer.config import Head
from ..transformer.sites import Site, parse_heads, parse_sites
from ..work import Work, reporting
from .closeups import direct_at, strongest_heads
from .heads import ablation_effects, single_token
from .inside import Target, direct_effects, look_inside
from .scoring import scoring


@dataclass(frozen=True, eq=False)
class HeadMap:
    measure: str  # in words
    target: str
    baseline: float
    ablated: Floats = field(repr=False)  # [layers, H]: the measure with each head off
    direct: Floats = field(repr=False)  # [layers, H]

    @property
    def change(self) -> Floats:
        return self.ablated - self.baseline


@dataclass(frozen=True, eq=False)
class TextScores:
    """Each array has an entry for every token but the first, which nothing predicts."""

    ids: Tokens
    tokens: tuple[str, ...]
    perplexity: float
    log_p: Floats = field(repr=False)
    rank: Ints = field(repr=False)
    entropy: Floats = field(repr=False)  # in bits


def context_of(experiment: Experiment, after: str = "") -> Context:
    """The prompt and the answer so far, with the experiment's edits, all of which must be able to act there."""
    tokens = experiment.model.read(experiment.prompt, replace(experiment.framing, after=after)).ids
    experiment.edits.check_reach(len(tokens))
    return Context(tokens, experiment.edits)


def token_to_follow(model: Model, context: Context, target: str | None) -> Work[int]:
    if target is not None:
        return single_token(model, target)
    return int((yield from model.predicting(context)).logits.argmax())


def head_to_follow(model: TransformerModel, context: Context, token: int, name: str | Head | None) -> Work[Head]:
    if name is None:
        return strongest_heads((yield from direct_at(model, context, token)), 1)[0]
    head, *others = parse_heads(str(name))
    if others or head not in model.heads:
        raise LabError(f"Name one head of {model.name}, from L0H0 to {model.heads[-1]}.")
    return head


def mapping_heads(
    model: TransformerModel, context: Context, token: int, versus: str | None, by_mean: bool
) -> Work[HeadMap]:
    target = Target(token, None if versus is None else single_token(model, versus))
    direct = direct_effects((yield from reporting(look_inside(model, context), lambda _: 0.0)), target)
    sweep = yield from reporting(ablation_effects(model, context, target, by_mean), lambda so_far: so_far.progress)
    return HeadMap(target.in_words(model), model.label(token), sweep.baseline, sweep.ablated, direct)


def scoring_text(
    model: Model,
    text: str,
    framing: Framing,
    off: str | Iterable[str | Head | Site] = (),
    ablate: str = "zero",
    patch: Patch | Iterable[Patch] = (),
    steer: Steer | None = None,
    hide: str | Iterable[str | Hide] = (),
) -> Work[TextScores]:
    ids = model.read(text, framing).ids
    if len(ids) < 2:
        raise LabError(f"Nothing predicts a first {model.unit}, so the text needs at least two.")
    patches = [patch] if isinstance(patch, Patch) else patch
    edits = resolve_edits(model, text, framing, parse_sites(off), ablate, patches, steer, parse_hidden(hide))
    edits.check_reach(len(ids))
    edits.check_reach(len(ids) - 1, wholly=False)  # the last token is scored, and not fed
    scores = yield from scoring(model, Context(ids, edits))
    return TextScores(ids, tuple(map(model.label, ids)), scores.perplexity, scores.log_p, scores.rank, scores.bits)
