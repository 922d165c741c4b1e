"""Everything that decides a run. The same experiment always gives the same text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from itertools import pairwise
from operator import index
from typing import Any

from ..edits.kinds import Edit, Hide, Patch, Steer, by_kind, edit_fields, edits_in, parse_hidden
from ..edits.resolved import Edits
from ..errors import LabError, excerpt
from ..models.conversation import Message, Switches
from ..models.model import Framing, Model, Prompt
from ..sampling.draw import MAX_SEED
from ..sampling.settings import Knob, Sampler
from ..transformer.config import Head
from ..transformer.sites import Site, parse_sites
from .resolving import EDIT_FIELDS, conversation_fields, framing_of, resolve_edits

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
    prompt: str = ""  # in a conversation, the user's last turn
    sampler: Sampler = field(default_factory=Sampler)
    seed: int = 1
    off: frozenset[Head | Site] = frozenset()  # may be given as names: "L0H1,L1.mlp@4"
    ablate: str = "zero"  # or "mean": what stands in for whatever is off
    forced: tuple[tuple[int, int], ...] = ()  # (step, token id); may be given as a dict
    max_tokens: int | None = None  # by default the model's usual limit
    bos: bool | None = None  # by default as the model's tokenizer has it
    chat: bool = False
    date: str | None = None  # what a chat template prints as today, such as "2026-03-31"; by default today
    patch: tuple[Patch, ...] = ()  # may be given as one
    steer: Steer | None = None
    hide: tuple[Hide, ...] = ()  # may be given as names: "3-4,question"
    system: str | None = None  # this and the next three imply `chat`
    messages: tuple[Message, ...] = ()  # the turns before the prompt; may be given as dictionaries, and as the whole
    prefill: str | None = None  # the start of the assistant's reply, which is continued
    switches: Switches = ()  # the chat template's own; may be given as a dictionary

    def __post_init__(self) -> None:
        object.__setattr__(self, "off", parse_sites(self.off))
        object.__setattr__(self, "hide", parse_hidden(self.hide))
        object.__setattr__(self, "patch", (self.patch,) if isinstance(self.patch, Patch) else tuple(self.patch))
        if not all(isinstance(patch, Patch) for patch in self.patch) or not isinstance(self.steer, Steer | None):
            raise LabError('Write patch=Patch("L4.stream@4", text) and steer=Steer(text, against).')
        object.__setattr__(self, "forced", _forced_steps(self.forced))
        if not isinstance(self.prompt, str) or self.chat not in (True, False) or self.bos not in (True, False, None):
            raise LabError("A prompt must be a text, and chat and bos must be true or false.")
        for name, value in conversation_fields(self.prompt, vars(self)).items():
            object.__setattr__(self, name, value)
        SEED.check(self.seed)
        MAX_TOKENS.check(self.limit)
        for step, token in self.forced:
            if not (token in range(self.model.vocabulary) and step in range(2**31)):
                last = self.model.vocabulary - 1
                raise LabError(f"Cannot force id {token} at step {step}: ids are 0 to {last}, steps from 0.")
        if self.date is not None:
            check_date(self.date)
        elif self.chat and self.model.prints_date:
            object.__setattr__(self, "date", date.today().isoformat())
        _ = self.encoded, self.edits  # so that a bad prompt or edit is refused here and now

    @property
    def framing(self) -> Framing:
        return framing_of(vars(self))

    @cached_property
    def encoded(self) -> Prompt:
        """The prompt as the model is given it."""
        return self.model.read(self.prompt, self.framing)

    @property
    def limit(self) -> int:
        return self.model.usual_tokens if self.max_tokens is None else self.max_tokens

    @cached_property
    def edits(self) -> Edits:
        asked = {name: getattr(self, name) for name in EDIT_FIELDS}
        return resolve_edits(self.model, self.prompt, self.framing, **asked)

    def check_edits_can_act(self, limit: int | None = None) -> None:
        """Within the longest text that a run could feed. A token is fed only if another follows it."""
        given = len(self.encoded.ids)
        longest = min(given + (limit or self.limit), self.model.context)
        self.edits.check_reach(max(given, longest - 1))

    def stop_after(self, answer: Sequence[int], limit: int | None = None) -> str | None:
        """Why an answer goes no further, if it does not."""
        if self.model.ends(answer[-1]):
            return "end"
        if len(self.encoded.ids) + len(answer) >= self.model.context:
            return "context"
        return "limit" if len(answer) >= (limit or self.limit) else None

    @property
    def edit_list(self) -> list[Edit]:
        return [*sorted(self.off, key=str), *self.patch, *self.hide, *([self.steer] if self.steer else [])]

    def with_edits(self, edits: Sequence[Edit]) -> "Experiment":
        return self.having(**by_kind(edits))

    def within(self, length: int) -> "Experiment":
        """Without the edits that begin to act only after so many tokens."""
        if not self.edits.out_of_reach(length, wholly=False):
            return self
        alone = {edit: self.with_edits([edit]).edits for edit in self.edit_list}
        return self.with_edits([edit for edit in alone if not alone[edit].out_of_reach(length, wholly=False)])

    def unedited(self) -> "Experiment":
        return self.with_edits([])

    def having(self, **changes: Any) -> "Experiment":
        return replace(self, **changes)

    def forcing(self, step: int, token: int) -> "Experiment":
        """Tokens forced after this step belonged to another text, and are dropped."""
        return self.having(forced=(*(pair for pair in self.forced if pair[0] < step), (step, token)))

    def replying(self, answer: str, prompt: str) -> "Experiment":
        """The conversation goes on: the answer becomes a turn, and the user says this."""
        asked = [Message("user", self.prompt)] if self.prompt else []
        turns = (*self.messages, *asked, Message("assistant", (self.prefill or "") + answer))
        return self.having(messages=turns, prompt=prompt, prefill=None, forced=())

    def to_dict(self) -> dict[str, Any]:
        plain = ("prompt", "seed", "ablate", "max_tokens", "bos", "chat", "date", "system", "prefill")
        return {
            "model": self.model.name,
            **{name: getattr(self, name) for name in plain},
            "messages": [message._asdict() for message in self.messages],
            "switches": dict(self.switches),
            "sampler": self.sampler.changes(),
            **edit_fields(self.off, self.patch, self.steer, self.hide),
            "forced": [list(pair) for pair in self.forced],
        }

    @classmethod
    def from_dict(cls, model: Model, fields: Mapping[str, Any]) -> "Experiment":
        """The inverse of `to_dict`, for a model that is open already."""
        built = {"model": model, "sampler": Sampler(**fields.get("sampler", {})), **by_kind(edits_in(fields))}
        return cls(**{**fields, **built})
