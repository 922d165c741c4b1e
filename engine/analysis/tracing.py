"""Where is an answer decided? From pairs of prompts and their targets to a map of effects."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..edits.resolved import Edits
from ..errors import LabError, excerpt
from ..generation.experiment import SEED
from ..models.model import Framing, Model
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel, needs_transformer
from ..transformer.sites import TRACED_KINDS, Site, parse_sites, site_of
from ..work import Work, finish, reporting
from .cases import Case, Prompts, cases_asked, naming
from .pairs import Pair, noisy_pairs
from .patching import Measures, Patching
from .targets import Target, check_versus
from .trace_map import TraceMap, map_of, mean_map

MEAN_EVERY = 20  # prompts. To take a large set's mean anew after each would be quadratic


@dataclass(frozen=True)
class TraceRequest:
    """What a trace is asked. See `trace`."""

    cases: tuple[Case, ...]
    site: str | None = None
    noising: bool = False
    to: tuple[Site, ...] = ()
    framing: Framing = field(default_factory=Framing)
    seed: int = 1


class SoFar(NamedTuple):
    progress: float
    map: TraceMap | None  # NaN where a cell is not known yet


def receivers_named(names: str | Iterable[str | Site]) -> tuple[Site, ...]:
    return tuple(sorted(map(site_of, parse_sites(names)), key=str))


def pairs_of(model: TransformerModel, case: Case, framing: Framing, seed: int = 1) -> list[Pair]:
    clean = model.read(case.prompt, framing).ids
    if case.subject is not None and case.corrupt is None:
        SEED.check(seed)
        return noisy_pairs(model, clean, case.subject, seed)
    if case.corrupt is None or case.subject is not None:
        raise LabError("A trace needs either a corrupt prompt, or a subject to blur.")
    corrupt = model.read(case.corrupt, framing).ids
    if corrupt == clean:
        raise LabError("The two prompts give the same tokens. Change a word of one, so that its answer changes.")
    return [Pair(clean, corrupt)]


def checked_kind(model: TransformerModel, question: TraceRequest) -> str:
    kind = question.site or ("head" if question.to else "stream")
    if kind not in TRACED_KINDS:
        raise LabError(f"{excerpt(str(kind))} cannot be traced. The sites are {', '.join(TRACED_KINDS)}.")
    if question.to and kind != "head":
        raise LabError(f"A path starts at a head, so it cannot be traced at the site {kind}.")
    for site in question.to:
        if site.kind not in ("q", "k", "v"):
            raise LabError(f"A path ends at a head's query, key or value, such as L1H0.q, and not at {site}.")
        if site.layer == 0:
            raise LabError(f"No head comes before {site}, so no path leads to it.")
    Edits(frozenset(question.to)).check_model(model.net.config, model.name)
    return kind


def _checked_case(model: TransformerModel, question: TraceRequest, case: Case) -> tuple[list[Pair], Target | None]:
    with naming(case):
        pairs = pairs_of(model, case, question.framing, question.seed)
        Edits(frozenset(question.to)).check_reach(len(pairs[0].clean if question.noising else pairs[0].corrupt))
        check_versus(case.target, case.versus)
        return pairs, None if case.target is None else Target.named(model, case.target, case.versus)


def likeliest(model: Model, pair: Pair) -> Work[Target]:
    """The clean prompt's likeliest token, against the corrupt one's if that is another."""
    clean = yield from model.predicting(Context(pair.clean))
    corrupt = yield from model.predicting(Context(pair.corrupt))
    token = int(clean.logits.argmax())
    versus = int(corrupt.logits.argmax())
    return Target(token, None if versus == token else versus)


def tracing(any_model: Model, question: TraceRequest) -> Generator[SoFar, None, TraceMap]:
    """Every case is checked before the first is computed."""
    model = needs_transformer(any_model, "layers")
    kind = checked_kind(model, question)
    checked = [_checked_case(model, question, case) for case in question.cases]
    maps: list[TraceMap] = []
    so_far = SoFar(0, None)
    samples = 0
    total = sum(len(pairs) for pairs, _ in checked)
    for case, (pairs, named) in zip(question.cases, checked, strict=True):
        target = named or (yield from reporting(likeliest(model, pairs[0]), lambda _: so_far))  # noqa: B023
        patching = Patching(model.net, target, kind, question.noising, question.to)
        measures = list[Measures]()
        for pair in pairs:
            for progress, own in patching.measuring(pair):
                if own and not samples:  # the first map fills in cell by cell. Later ones join its mean when whole
                    so_far = so_far._replace(map=map_of(model, case, pair, patching, [own]))
                so_far = so_far._replace(progress=(samples + progress) / total)
                yield so_far
            assert own
            measures.append(own)
            samples += 1
            own_map = map_of(model, case, pair, patching, measures)
            is_due = len(maps) < MEAN_EVERY or len(maps) % MEAN_EVERY == 0 or samples == total
            so_far = SoFar(samples / total, mean_map([*maps, own_map]) if is_due else so_far.map)
        maps.append(own_map)
    assert so_far.map
    if so_far.map.clean == so_far.map.corrupt:
        raise LabError("The measure is the same on both prompts, so there is no difference to trace.")
    return so_far.map


def trace(
    model: Model,
    prompt: str | None = None,
    *,
    corrupt: str | None = None,
    subject: str | None = None,
    target: str | None = None,
    versus: str | None = None,
    prompts: Prompts | None = None,
    site: str | None = None,
    noising: bool = False,
    to: str | Iterable[str | Site] = (),
    after: str = "",
    **settings: Any,
) -> TraceMap:
    """How much of the difference between two prompts each place carries. The arguments are `llmlab trace`'s flags."""
    given = {"corrupt": corrupt, "subject": subject, "target": target, "versus": versus}
    base, cases = cases_asked(model, prompt, prompts, after, settings, **given)
    if base.edits:
        raise LabError("A trace is of the intact model, and takes no edits.")
    framing = replace(base.framing, after=after)
    seed = base.seed
    return finish(tracing(model, TraceRequest(tuple(cases), site, noising, receivers_named(to), framing, seed)))
