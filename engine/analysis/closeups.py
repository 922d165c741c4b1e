"""A closer look at one position of a run, which may lie in the prompt or in the answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, softmax
from ..errors import LabError
from ..generation.draft import Draft
from ..generation.run import Run, Step
from ..models.focus import Focus, share
from ..models.model import Model
from ..models.prediction import Context, shared_length
from ..models.transformer_model import TransformerModel
from ..sampling.chain import sample
from ..transformer.config import Head
from ..work import Work
from .residual import LensRow, direct_effects, logit_lens, residual_at
from .scoring import divergence
from .targets import Target


@dataclass(frozen=True, eq=False)
class Baseline:
    """What the model would say here with no edits, or a second model, given the same text so far."""

    logits: Floats
    probabilities: Floats
    divergence: float


def context_at(run: Run, position: int) -> Context:
    """The text before the token at this position of the prompt and answer together."""
    return Context((run.prompt_ids + run.ids)[:position], run.experiment.edits)


def prompt_step(run: Run, position: int) -> Work[Step]:
    """What the model made of a token that it was given."""
    model = run.experiment.model
    context = context_at(run, position)
    token = run.prompt_ids[position]
    prediction = yield from model.predicting(context)
    draft = Draft(run.experiment, context.tokens, [token])
    trace = sample(prediction.logits, run.experiment.sampler, draft.sampling_state(0))
    return replace(Step.last_of(draft, model.label(token), prediction, trace), forced=False)


@dataclass(frozen=True, eq=False)
class AttentionRows:
    """For some heads, and the tokens at some positions: the attention of the step that chose each."""

    context: Context
    positions: range
    rows: dict[Head, Floats]

    def of(self, head: Head, position: int) -> Floats | None:
        if head not in self.rows or position not in self.positions:
            return None
        row: Floats = self.rows[head][position - self.positions.start, :position]
        return row

    def valid_for(self, context: Context) -> "AttentionRows":
        """Those of the rows that another text has too."""
        shared = shared_length(context.tokens, self.context.tokens) if context.edits == self.context.edits else 0
        return replace(self, positions=range(self.positions.start, min(self.positions.stop, shared + 1)))


def attention_rows(model: TransformerModel, context: Context, heads: Sequence[Head], first: int) -> Work[AttentionRows]:
    """From the token at the position `first` to the one that follows the context."""
    end = len(context.tokens)
    rows = yield from model.attention_of(heads, context, range(first - 1, end))
    return AttentionRows(context, range(first, end + 1), rows)


def weights_at(model: TransformerModel, context: Context) -> Work[Floats]:
    """Every head's attention from the last position: [layers, H, S]."""
    end = len(context.tokens)
    return (yield from model.attention(context, range(end - 1, end)))[:, :, 0]


def shares_at(model: TransformerModel, context: Context, focus: Focus) -> Work[Floats]:
    """Every head's share of attention on the focus: [layers, H]."""
    return share((yield from weights_at(model, context)), focus)


def intact_at(run: Run, position: int, step: Step, other: Model | None = None) -> Work[Baseline]:
    """The divergence is KL(intact ‖ edited), or with another model KL(first ‖ other)."""
    model = other or run.experiment.model
    if position > model.context:
        raise LabError(f"The window of {model.name} holds only {model.context:,} tokens.")
    logits = (yield from model.predicting(Context(context_at(run, position).tokens))).logits
    nats = divergence(step.logits, logits) if other else divergence(logits, step.logits)
    return Baseline(logits, softmax(logits), nats)


def lens_at(model: TransformerModel, context: Context, target: Target) -> Work[list[LensRow]]:
    return logit_lens((yield from residual_at(model, context)), target)


def direct_at(model: TransformerModel, context: Context, target: Target) -> Work[Floats]:
    return direct_effects((yield from residual_at(model, context)), target)


def strongest_heads(values: Floats, count: int) -> list[Head]:
    """By the size of a figure [layers, H], passing over those that are not known yet."""
    order = np.argsort(-np.abs(values), axis=None, kind="stable")[:count]
    return [Head(*divmod(int(at), values.shape[1])) for at in order if np.isfinite(values.flat[at])]
