"""What an experiment gave: for each step the logits, every sampler stage, the draw and the attention."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Floats, Tokens, entropy
from ..models.focus import share
from ..models.model import Model
from ..models.prediction import Context, Prediction
from ..models.transformer_model import TransformerModel
from ..sampling.chain import SamplerTrace, SamplingState, sample
from ..sampling.ranking import ranked
from ..transformer.config import Head
from ..work import finish
from .draft import Draft
from .experiment import Experiment
from .loops import Loop, find_loop


class Candidate(NamedTuple):
    id: int
    text: str
    logit: float
    p_model: float
    p_final: float
    cut_by: str | None


class Odds(NamedTuple):
    p_model: float  # of the token that was taken
    bits: float  # the entropy of the model's whole distribution


def _is_end_held_back(model: Model, trace: SamplerTrace, drawn: int) -> bool:
    if not trace.penalties or model.ends(drawn):
        return False
    leader = int(trace.logits.argmax())
    return model.ends(leader) and bool(trace.penalised[leader] < trace.logits[leader])


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """It holds only what is small, so that a run's memory is linear in its length. The rest comes on demand."""

    id: int
    text: str  # what it adds to the answer; "" while a character's bytes are incomplete
    forced: bool
    odds: Odds
    p_final: float
    prediction: Prediction
    draft: Draft  # shared by all steps of a run
    index: int  # in the answer
    end_held_back: bool  # the model would have ended the answer here, but for a penalty

    @classmethod
    def last_of(cls, draft: Draft, text: str, prediction: Prediction, trace: SamplerTrace) -> "Step":
        token = draft.ids[-1]
        index = len(draft.ids) - 1
        probabilities = trace.p_model
        is_forced = index in draft.forced
        return cls(
            token,
            text,
            forced=is_forced,
            odds=Odds(float(probabilities[token]), float(entropy(probabilities)) / math.log(2)),
            p_final=float(trace.p_final[token]),
            prediction=prediction,
            draft=draft,
            index=index,
            end_held_back=not is_forced and _is_end_held_back(draft.experiment.model, trace, token),
        )

    def __repr__(self) -> str:
        return f"Step(id={self.id}, text={self.text!r})"

    @property
    def model(self) -> Model:
        return self.draft.experiment.model

    @property
    def sampling_state(self) -> SamplingState:
        return self.draft.sampling_state(self.index)

    @property
    def u(self) -> float:
        return self.sampling_state.u

    @property
    def logits(self) -> Floats:
        return self.prediction.logits

    @property
    def trace(self) -> SamplerTrace:
        """Every stage's result. It is worked out again when asked for: kept, it would be megabytes a token."""
        if (trace := _latest_trace.get(self)) is None:
            _latest_trace.clear()
            trace = _latest_trace[self] = sample(self.logits, self.draft.experiment.sampler, self.sampling_state)
        return trace

    @property
    def attention(self) -> Floats | None:
        """[layers, heads, positions seen], of the step that chose this token. It may take a pass of the model."""
        if not isinstance(self.model, TransformerModel):
            return None
        rows = finish(self.model.attention(*self._place()))[:, :, 0]
        rows.flags.writeable = False
        return rows

    def _place(self) -> tuple[Context, range]:
        """All that the run has fed, so that one pass serves all of its steps, and this step's position in that."""
        position = len(self.draft.prompt) + self.index - 1
        return self.draft.context.until(-1), range(position, position + 1)

    def top(self, count: int = 5) -> list[Candidate]:
        """The model's likeliest tokens, and after them the one that was taken if it is not among them."""
        logits = self.trace.logits
        ids = [int(token) for token in ranked(logits, count) if logits[token] > -np.inf]
        return [self.candidate(token) for token in dict.fromkeys([*ids, self.id])]

    def candidate(self, token: int) -> Candidate:
        trace = self.trace
        figures = float(trace.logits[token]), float(trace.p_model[token]), float(trace.p_final[token])
        return Candidate(token, self.model.label(token), *figures, trace.cut_by(token))

    def rest(self, listed: Sequence[Candidate]) -> tuple[int, float, float]:
        """How many possible tokens are not listed, and their mass before and after the sampler."""
        others = self.trace.logits > -np.inf
        others[[candidate.id for candidate in listed]] = False
        model, final = (float(p[others].sum(dtype=np.float64)) for p in (self.trace.p_model, self.trace.p_final))
        return int(others.sum()), model, final

    def attention_data(self, heads: Sequence[Head]) -> dict[str, Any]:
        """In a conversation, each turn's share is the mean over all heads."""
        data: dict[str, Any] = {"attention": self.rows_of(heads)}
        if (turns := self.draft.experiment.encoded.turns) and (weights := self.attention) is not None:
            data["turn_shares"] = {turn.name: float(share(weights, turn.focus).mean()) for turn in turns}
        return data

    def rows_of(self, heads: Sequence[Head]) -> dict[str, list[float]]:
        if not isinstance(self.model, TransformerModel):
            return {}
        return {
            str(head): rows[0].tolist() for head, rows in finish(self.model.attention_of(heads, *self._place())).items()
        }

    def to_dict(self, top: int) -> dict[str, Any]:
        fields = {"id": self.id, "text": self.text, "forced": self.forced, "u": self.u}
        leaders = [c._asdict() for c in self.top(top)[:top] if c.logit > -math.inf]
        return {**fields, "p_model": self.odds.p_model, "p_final": self.p_final, "top": leaders}


_latest_trace = WeakKeyDictionary[Step, SamplerTrace]()  # a screen asks for one step's many times over


@dataclass(frozen=True, eq=False)
class Run:
    experiment: Experiment
    steps: tuple[Step, ...] = ()
    stop: str | None = None  # "end", "limit" or "context"; None while it is under way
    progress: float = 0.0  # of the pass that is under way, such as reading a long prompt

    def __repr__(self) -> str:
        return f"Run(text={self.text!r}, stop={self.stop!r})"

    @property
    def text(self) -> str:
        """The answer alone."""
        return "".join(step.text for step in self.steps)

    @property
    def prompt_ids(self) -> Tokens:
        return self.experiment.encoded.ids

    @cached_property
    def ids(self) -> Tokens:
        return tuple(step.id for step in self.steps)

    @cached_property
    def loop(self) -> Loop | None:
        return find_loop(self.ids)

    @property
    def held_back_at(self) -> int | None:
        """The first step at which a penalty kept the answer from ending."""
        return next((step.index for step in self.steps if step.end_held_back), None)

    @property
    def chance(self) -> float:
        """How likely another seed is to give this very answer."""
        return math.prod(step.p_final for step in self.steps if not step.forced)

    @property
    def least_sure_step(self) -> int:
        return max(range(len(self.steps)), key=lambda index: self.steps[index].odds.bits, default=0)

    def to_dict(self, top: int = 5, attention: bool | Sequence[Head] = False) -> dict[str, Any]:
        """Plain data, fit for JSON, with the attention of all heads or of some."""
        heads = self.experiment.model.heads if attention is True else attention or ()
        steps = [step.to_dict(top) | (step.attention_data(heads) if attention else {}) for step in self.steps]
        fields = {"text": self.text, "prompt_ids": list(self.prompt_ids), "stop": self.stop, "steps": steps}
        turns = [
            {"name": turn.name, "role": turn.role, "start": turn.positions.start, "stop": turn.positions.stop}
            for turn in self.experiment.encoded.turns
        ]
        return {"experiment": self.experiment.to_dict(), **fields, **({"turns": turns} if turns else {})}
