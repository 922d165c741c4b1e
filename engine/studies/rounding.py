"""Why temperature 0 still varies on hosted models: the same sums, in another order or precision."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..generation.experiment import Experiment
from ..generation.generate import generating
from ..generation.run import Run
from ..models.transformer_model import TransformerModel
from ..sampling.settings import GREEDY
from ..transformer.forward import forward, unembed
from ..transformer.kv_cache import KVCache
from ..transformer.linear import Linear
from ..transformer.operations import Operations
from ..work import Work, part_of
from .table import Case, Row, Table, number

WIDENED_WEIGHTS = 2**18  # at a time


def to_float16(x: Floats) -> Floats:
    return x.clip(-65504, 65504).astype(np.float16)


def to_bfloat16(x: Floats) -> Floats:
    """The upper half of a float32, rounded to the nearest and on a tie to the even."""
    bits = x.view(np.uint32)
    rounded: Floats = ((bits + 0x7FFF + ((bits >> 16) & 1)) & 0xFFFF0000).view(np.float32)
    return rounded


@dataclass(frozen=True)
class Way:
    chunk: int | None = None  # tokens fed at once; None for all
    texts: int = 1  # in the batch
    precision: Callable[[Floats], Floats] = np.asarray  # rounds each layer's stream and heads, and the logits


WAYS = {
    "all at once": Way(),
    "five at a time": Way(chunk=5),
    "in a batch of 4": Way(texts=4),
    "float16": Way(precision=to_float16),
    "bfloat16": Way(precision=to_bfloat16),
}


class UsualOperations(Operations):
    """As most programs do it: all positions go to BLAS at once, and it orders its sums by how many they are."""

    def project(self, x: Floats, linear: Linear) -> Floats:
        rows = x.reshape(-1, linear.inputs)
        at_once = max(1, WIDENED_WEIGHTS // linear.inputs)
        blocks = (linear.rows(slice(start, start + at_once)) for start in range(0, linear.outputs, at_once))
        y = np.hstack([rows @ block.T for block in blocks]).reshape(*x.shape[:-1], -1)
        return y if linear.bias is None else y + linear.bias

    def multiply(self, a: Floats, b: Floats) -> Floats:
        return a @ b


def _logits(model: TransformerModel, run: Run, way: Way) -> Work[Floats]:
    """The logits of the run's steps, computed another way: [steps, V]."""

    def round_off(layer: int, start: int, kind: str, values: Floats) -> Floats:
        return way.precision(values).astype(np.float32) if kind in ("stream", "head") else values

    net = replace(model.net, ops=UsualOperations())
    tokens = np.tile(run.prompt_ids + run.ids[:-1], (way.texts, 1))
    cache = KVCache()
    size = way.chunk or tokens.shape[1]
    streams = []
    for start in range(0, tokens.shape[1], size):
        yield start / tokens.shape[1]
        streams.append(forward(net, tokens[:, start : start + size], cache, start, round_off)[0])
    return way.precision(unembed(net, np.concatenate(streams)[len(run.prompt_ids) - 1 :])).astype(np.float32)


def sum_order_products(model: TransformerModel) -> float:
    """Some 50 passes, each of which widens all weights. That takes as long as 200 tokens do in the kernels."""
    return 50 * 200 * model.net.config.products_per_token


class Change(NamedTuple):
    """What one way of computing does to one run."""

    run: Run
    leads: Floats  # at each step, of the best logit over the second best
    largest: float  # change of any logit
    flipped: int  # steps at which another token leads

    @classmethod
    def of(cls, run: Run, usual: Floats, logits: Floats) -> "Change":
        second, first = np.partition(usual, -2)[:, -2:].T
        return cls(run, first - second, float(np.abs(logits - usual).max()), int((logits.argmax(-1) != run.ids).sum()))

    @property
    def case(self) -> Case:
        return Case(self.run.experiment, self.run.text, f"moved {self.largest:.0e}, lead {self.leads.min():.2f}")


def _changes(model: TransformerModel, prompt: str) -> Work[list[Change]]:
    """One for each of the ways."""
    limit = None if model.writes_characters else 24
    experiment = Experiment(model, prompt, GREEDY, max_tokens=limit, chat=model.has_chat_template)
    run = yield from part_of(generating(experiment), 0, len(WAYS) + 1)
    usual = np.stack([step.logits for step in run.steps])
    changes = []
    for part, way in enumerate(WAYS.values(), 1):
        logits = yield from part_of(_logits(model, run, way), part, len(WAYS) + 1)
        changes.append(Change.of(run, usual, logits))
    return changes


def sum_order(model: TransformerModel) -> Work[Table]:
    prompts = model.examples[: 40 if model.writes_characters else 3]
    by_prompt = []
    for index, prompt in enumerate(prompts):
        by_prompt.append((yield from part_of(_changes(model, prompt), index, len(prompts))))
    all_leads = np.concatenate([changes[0].leads for changes in by_prompt])

    rows: list[Row] = []
    cases = []
    for name, changes in zip(WAYS, zip(*by_prompt, strict=True), strict=True):
        largest = max(change.largest for change in changes)
        flips = int((all_leads < largest).sum())
        flipped = sum(change.flipped for change in changes)
        rows.append({"order": name, "largest_change": largest, "flips": flips, "flipped": flipped})
        cases.append([change.case for change in changes])

    order = max(number(row, "largest_change") for row in rows[:3])
    coarse = rows[-1]
    finding = (
        f"Another order moves a logit by up to {order:.0e}, bfloat16 by {coarse['largest_change']:.2g}: "
        f"more than the lead at {coarse['flips']} of {len(all_leads):,} steps."
    )
    forms = {"largest_change": "{:.1e}", "flips": "{}", "flipped": "{}"}
    return Table(rows, cases, finding, forms, ("largest_change",), 10, logarithmic=True)
