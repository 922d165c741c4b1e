"""The stages in their order, with every intermediate result kept for the bars to show."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints, Tokens, softmax
from ..errors import BadLogitsError
from . import stages
from .draw import MAX_SEED, draw, mulberry32, tally, uniform
from .ranking import ranked
from .settings import ORDERS, Sampler

Stage = Callable[[Floats], Floats]
PENALTIES = ("repeat", "frequency", "presence", "DRY")


@dataclass(frozen=True)
class SamplingState:
    """What a sampler knows besides the logits: the seed and the text so far."""

    seed: int = 1
    prompt: Tokens = ()
    answer: Tokens = ()
    breaks_repeat: Callable[[int], bool] = lambda token: False

    @property
    def u(self) -> float:
        return uniform(self.seed, len(self.answer))

    @property
    def xtc_coin(self) -> float:
        """From a series of its own, so that XTC leaves the draw's number alone."""
        return uniform(self.seed ^ MAX_SEED, len(self.answer))

    def seen(self, sampler: Sampler) -> Tokens:
        tokens = self.prompt + self.answer if sampler.penalty_scope == "all" else self.answer
        return tokens[-sampler.penalty_window :]


def penalties(sampler: Sampler, state: SamplingState) -> dict[str, Stage]:
    chain: dict[str, Stage] = {}
    if sampler.repeat_penalty != 1:
        chain["repeat"] = lambda x: stages.repeat_penalty(x, state.seen(sampler), sampler.repeat_penalty)
    if sampler.frequency_penalty:
        chain["frequency"] = lambda x: stages.count_penalty(x, state.seen(sampler), sampler.frequency_penalty, 0)
    if sampler.presence_penalty:
        chain["presence"] = lambda x: stages.count_penalty(x, state.seen(sampler), 0, sampler.presence_penalty)
    if sampler.dry:
        chain["DRY"] = lambda x: stages.dry(x, state.seen(sampler), sampler.dry, state.breaks_repeat)
    return chain


def active_stages(sampler: Sampler, state: SamplingState) -> dict[str, Stage]:
    """The stages whose knobs are not neutral, by name, in the order in which they act."""
    table: dict[str, tuple[bool, Stage]] = {
        "temperature": (sampler.temperature != 1, lambda x: stages.temperature(x, sampler.temperature)),
        "top-n-sigma": (sampler.top_n_sigma > 0, lambda x: stages.top_n_sigma(x, sampler.top_n_sigma)),
        "top-k": (sampler.top_k > 0, lambda x: stages.top_k(x, sampler.top_k)),
        "top-p": (sampler.top_p < 1, lambda x: stages.top_p(x, sampler.top_p)),
        "min-p": (sampler.min_p > 0, lambda x: stages.min_p(x, sampler.min_p)),
        "typical": (sampler.typical_p < 1, lambda x: stages.typical(x, sampler.typical_p)),
        "XTC": (sampler.xtc > 0, lambda x: stages.xtc(x) if state.xtc_coin < sampler.xtc else x),
    }
    chain = penalties(sampler, state)
    for name in ORDERS[sampler.order]:
        active, stage = table[name]
        if name == "temperature" and sampler.temperature == 0:
            chain["greedy"] = stages.greedy
        elif active:
            chain[name] = stage
    return chain


def _read_only(values: Floats) -> Floats:
    values.flags.writeable = False
    return values


@dataclass(frozen=True, eq=False)
class SamplerTrace:
    """One passage through the chain."""

    stages: dict[str, Floats]  # the logits after each stage, starting with "model"
    u: float

    @property
    def logits(self) -> Floats:
        return self.stages["model"]

    @property
    def final_logits(self) -> Floats:
        return next(reversed(self.stages.values()))

    @cached_property
    def drawn(self) -> int:
        return draw(self.final_logits, self.u)

    @cached_property
    def p_model(self) -> Floats:
        return _read_only(softmax(self.logits))

    @cached_property
    def p_final(self) -> Floats:
        return _read_only(softmax(self.final_logits))

    def survivors(self, count: int) -> list[tuple[int, float]]:
        """The likeliest tokens that can be drawn, with their probabilities, in the order of the draw."""
        final = self.p_final
        return [(int(i), float(final[i])) for i in ranked(self.final_logits, count) if final[i] > 0]

    @property
    def penalties(self) -> list[str]:
        """The stages that came before any cut or temperature."""
        return [name for name in self.stages if name in PENALTIES]

    @property
    def penalised(self) -> Floats:
        """The logits after the last penalty."""
        return self.stages[self.penalties[-1]] if self.penalties else self.logits

    def penalties_on(self, token: int) -> list[str]:
        """Those that changed this token's logit."""
        steps = pairwise(["model", *self.penalties])
        return [name for before, name in steps if self.stages[name][token] != self.stages[before][token]]

    def cut_by(self, token: int) -> str | None:
        return next((name for name, logits in self.stages.items() if logits[token] == -np.inf), None)


def check_logits(logits: Floats) -> None:
    largest = logits.max(initial=-np.inf)
    if not np.isfinite(largest):
        found = {np.inf: "+inf", -np.inf: "no finite number"}.get(float(largest), "a NaN")
        raise BadLogitsError(f"The logits hold {found}, so they describe no probabilities.")


def sample(logits: Floats, sampler: Sampler, state: SamplingState | None = None) -> SamplerTrace:
    """Pass logits through the chain. The token that comes out is `.drawn`."""
    state = state or SamplingState()
    check_logits(logits)
    results = {"model": logits}
    for name, stage in active_stages(sampler, state).items():
        results[name] = logits = stage(logits)
    return SamplerTrace(results, state.u)


def chances(logits: Floats, sampler: Sampler, state: SamplingState) -> Floats:
    """Each token's chance in the long run: over all seeds, and so over both sides of XTC's coin."""
    whole = sample(logits, sampler.having(xtc=0) if sampler.xtc else sampler, state).p_final
    if not sampler.xtc:
        return whole
    return sampler.xtc * sample(logits, sampler.having(xtc=1), state).p_final + (1 - sampler.xtc) * whole


def many_draws(logits: Floats, sampler: Sampler, state: SamplingState, draws: int) -> tuple[Floats, Ints]:
    """Each token's chance, and its count in so many draws. XTC tosses its coin for each."""
    numbers = mulberry32(state.seed, draws)
    acts = mulberry32(state.seed ^ MAX_SEED, draws) < sampler.xtc
    whole = sample(logits, sampler.having(xtc=0), state)
    cut = sample(logits, sampler.having(xtc=1), state) if sampler.xtc else whole
    counts = tally(cut.final_logits, numbers[acts]) + tally(whole.final_logits, numbers[~acts])
    return chances(logits, sampler, state), counts
