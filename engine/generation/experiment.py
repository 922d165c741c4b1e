"""Everything that decides a run. The same experiment always gives the same text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from itertools import pairwise
from operator import index
from typing import Any

from ..errors import LabError, excerpt
from ..models.model import Framing, Model, Prompt
from ..sampling.draw import MAX_SEED
from ..sampling.settings import Knob, Sampler
from ..transformer.ablation import ABLATIONS, Ablation
from ..transformer.config import Head, head_names, parse_heads

SEED = Knob("seed", "seed", 0, MAX_SEED, (), "fixes the random draws", whole=True)
MAX_TOKENS = Knob("max_tokens", "max-tokens", 1, 4096, (), "where an answer is cut", whole=True)


def _forced_steps(forced: Mapping[int, int] | Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    given = forced.items() if isinstance(forced, Mapping) else forced
    pairs = sorted({(index(step), index(token)) for step, token in given})
    for (step, token), (next_step, other) in pairwise(pairs):
        if step == next_step:
            raise LabError(f"Step {step} is forced to two tokens, {token} and {other}. Choose one.")
    return tuple(pairs)


def check_date(text: str) -> str:
    try:
        datetime.fromisoformat(text)
    except (TypeError, ValueError) as error:
        raise LabError(f"{excerpt(str(text))} is not a date. Write it like 2026-03-31.") from error
    return text


@dataclass(frozen=True)
class Experiment:
    model: Model
    prompt: str
    sampler: Sampler = field(default_factory=Sampler)
    seed: int = 1
    off: frozenset[Head] = frozenset()  # may be given as names: "L0H1,L1H0"
    ablate: str = "zero"  # or "mean": what stands in for a head that is off
    forced: tuple[tuple[int, int], ...] = ()  # (step, token id); may be given as a dict
    max_tokens: int | None = None  # by default the model's usual limit
    bos: bool | None = None  # by default as the model's tokenizer has it
    chat: bool = False
    date: str | None = None  # what a chat template prints as today, such as "2026-03-31"; by default today

    def __post_init__(self) -> None:
        object.__setattr__(self, "off", parse_heads(self.off))
        object.__setattr__(self, "forced", _forced_steps(self.forced))
        if not isinstance(self.prompt, str) or self.chat not in (True, False) or self.bos not in (True, False, None):
            raise LabError("A prompt must be a text, and chat and bos must be true or false.")
        SEED.check(self.seed)
        MAX_TOKENS.check(self.limit)
        if self.ablate not in ABLATIONS:
            raise LabError(f"Heads are replaced by {' or '.join(ABLATIONS)}, not {excerpt(str(self.ablate))}.")
        if unknown := self.off.difference(self.model.heads):
            heads = self.model.heads
            own = f"Its heads are {heads[0]} to {heads[-1]}." if heads else "It has no heads at all."
            raise LabError(f"{self.model.name} has no head {min(unknown)}. {own}")
        for step, token in self.forced:
            if not (token in range(self.model.vocabulary) and step in range(2**31)):
                last = self.model.vocabulary - 1
                raise LabError(f"Cannot force id {token} at step {step}: ids are 0 to {last}, steps from 0.")
        if self.date is not None:
            check_date(self.date)
        elif self.chat and self.model.prints_date:
            object.__setattr__(self, "date", date.today().isoformat())
        _ = self.fed  # so that a bad prompt is refused here and now

    @property
    def framing(self) -> Framing:
        return Framing(self.bos, self.chat, self.date)

    @cached_property
    def fed(self) -> Prompt:
        """The prompt as the model is given it."""
        return self.model.read(self.prompt, self.framing)

    @property
    def limit(self) -> int:
        return self.model.usual_tokens if self.max_tokens is None else self.max_tokens

    @property
    def ablation(self) -> Ablation:
        return Ablation(self.off, by_mean=bool(self.off) and self.ablate == "mean")

    def having(self, **changes: Any) -> "Experiment":
        return replace(self, **changes)

    def forcing(self, step: int, token: int) -> "Experiment":
        """Tokens forced after this step belonged to another text, and are dropped."""
        return self.having(forced=(*(pair for pair in self.forced if pair[0] < step), (step, token)))

    def to_dict(self) -> dict[str, Any]:
        plain = ("prompt", "seed", "ablate", "max_tokens", "bos", "chat", "date")
        return {
            "model": self.model.name,
            **{name: getattr(self, name) for name in plain},
            "sampler": self.sampler.changes(),
            "off": head_names(self.off),
            "forced": [list(pair) for pair in self.forced],
        }

    @classmethod
    def from_dict(cls, model: Model, fields: Mapping[str, Any]) -> "Experiment":
        """The inverse of `to_dict`, for a model that is open already."""
        return cls(**{**fields, "model": model, "sampler": Sampler(**fields.get("sampler", {}))})
