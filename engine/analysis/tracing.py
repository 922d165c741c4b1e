"""Where is an answer decided? From two prompts and a target to a map of effects."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats
from ..edits.resolved import Edits
from ..errors import LabError, excerpt
from ..generation.experiment import SEED
from ..models.model import Framing, Model
from ..models.transformer_model import TransformerModel, needs_transformer
from ..transformer.sites import HEAD_KINDS, TRACED_KINDS, Site, parse_sites, site_of
from ..work import Work, finish, part_of
from .heads import single_token
from .inside import Target
from .pairs import Pair, noisy_pairs
from .patching import Patching

SMALL_GAP = 0.1  # in logits or nats


@dataclass(frozen=True, eq=False)
class TraceMap:
    site: str
    measure: str  # in words
    clean: float
    corrupt: float
    tokens: tuple[str, ...]  # of the clean prompt
    partners: tuple[str | None, ...]  # for each, the corrupt prompt's token, if it has one there
    effect: Floats = field(repr=False)  # [layers, positions] or [layers, H]. NaN where a position has no partner

    @property
    def is_by_head(self) -> bool:
        return self.site in HEAD_KINDS

    @property
    def remark(self) -> str:
        gap = abs(self.clean - self.corrupt)
        if gap >= SMALL_GAP:
            return ""
        return f"The two prompts differ by only {gap:.2g} in the measure, so shares of that mean little."

    def site_at(self, layer: int, column: int) -> Site:
        if self.is_by_head:
            return Site(layer, self.site, column)
        return Site(layer, self.site, None, range(column, column + 1))

    def strongest(self, count: int = 10) -> dict[str, float]:
        """The largest effects, whatever their sign, by the names of their sites."""
        order = np.argsort(-np.abs(self.effect), axis=None, kind="stable")[:count]
        cells = (divmod(int(at), self.effect.shape[1]) for at in order if abs(self.effect.flat[at]) > 0)
        return {str(self.site_at(*cell)): float(self.effect[cell]) for cell in cells}


@dataclass(frozen=True)
class Question:
    """What a trace is asked. See `trace`."""

    prompt: str
    target: str
    corrupt: str | None = None
    subject: str | None = None
    versus: str | None = None
    site: str | None = None
    noising: bool = False
    to: str | Iterable[str | Site] = ()
    framing: Framing = field(default_factory=Framing)
    seed: int = 1


def _pairs(model: TransformerModel, question: Question) -> list[Pair]:
    clean = model.read(question.prompt, question.framing).ids
    if question.subject is not None and question.corrupt is None:
        SEED.check(question.seed)
        return noisy_pairs(model, clean, question.subject, question.seed)
    if question.corrupt is None or question.subject is not None:
        raise LabError("A trace needs either a corrupt prompt, or a subject to blur.")
    corrupt = model.read(question.corrupt, question.framing).ids
    if corrupt == clean:
        raise LabError("The two prompts give the same tokens. Change a word of one, so that its answer changes.")
    return [Pair(clean, corrupt)]


def _patching(model: TransformerModel, question: Question, length: int) -> Patching:
    receivers = sorted(map(site_of, parse_sites(question.to)), key=str)
    kind = question.site or ("head" if receivers else "stream")
    if kind not in TRACED_KINDS:
        raise LabError(f"{excerpt(str(kind))} cannot be traced. The sites are {', '.join(TRACED_KINDS)}.")
    if receivers and kind != "head":
        raise LabError(f"A path starts at a head, so it cannot be traced at the site {kind}.")
    for site in receivers:
        if site.kind not in ("q", "k", "v"):
            raise LabError(f"A path ends at a head's query, key or value, such as L1H0.q, and not at {site}.")
        if site.layer == 0:
            raise LabError(f"No head comes before {site}, so no path leads to it.")
    reach = Edits(frozenset(receivers))
    reach.check_model(model.net.config, model.name)
    reach.check_reach(length)
    versus = None if question.versus is None else single_token(model, question.versus)
    target = Target(single_token(model, question.target), versus)
    if target.token == versus:
        raise LabError("The target and the token that it is set against are the same.")
    return Patching(model.net, target, kind, question.noising, receivers)


def tracing(any_model: Model, question: Question) -> Work[TraceMap]:
    model = needs_transformer(any_model, "layers")
    pairs = _pairs(model, question)
    pair = pairs[0]
    patching = _patching(model, question, len(pair.clean if question.noising else pair.corrupt))
    each = []
    for index, sample in enumerate(pairs):
        each.append((yield from part_of(patching.measuring(sample), index, len(pairs))))
    clean, corrupt = np.mean([(figures.clean, figures.corrupt) for figures in each], axis=0)
    if clean == corrupt:
        raise LabError("The measure is the same on both prompts, so there is no difference to trace.")
    shifts = [figures.patched - (figures.clean if question.noising else figures.corrupt) for figures in each]
    partners = (pair.partners.get(position) for position in range(len(pair.clean)))
    return TraceMap(
        patching.kind,
        patching.target.in_words(model),
        float(clean),
        float(corrupt),
        tuple(map(model.label, pair.clean)),
        tuple(None if at is None else model.label(pair.corrupt[at]) for at in partners),
        np.mean(shifts, axis=0) / (clean - corrupt) + 0.0,  # adding 0 turns −0 into 0
    )


def trace(
    model: Model,
    prompt: str,
    *,
    target: str,
    corrupt: str | None = None,
    subject: str | None = None,
    versus: str | None = None,
    site: str | None = None,
    noising: bool = False,
    to: str | Iterable[str | Site] = (),
    after: str = "",
    bos: bool | None = None,
    chat: bool = False,
    date: str | None = None,
    seed: int = 1,
) -> TraceMap:
    """How much of the difference between two prompts each place carries. The arguments are `llmlab trace`'s flags."""
    framing = Framing(bos, chat, date, after=after)
    return finish(tracing(model, Question(prompt, target, corrupt, subject, versus, site, noising, to, framing, seed)))
