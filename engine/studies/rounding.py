"""Why temperature 0 still varies on hosted models: the same sums, in another order or precision."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..generation.experiment import Experiment
from ..generation.generate import generating
from ..generation.run import Run
from ..models.model import TransformerModel
from ..sampling.settings import GREEDY
from ..transformer.cache import Cache
from ..transformer.forward import forward, unembed
from ..work import Work, part_of
from .table import Case, Row, Table, number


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


def _logits(model: TransformerModel, run: Run, way: Way) -> Floats:
    """The logits of the run's steps, computed another way: [steps, V]."""

    def round_off(*arrays: Floats) -> None:
        for array in arrays:
            array[...] = way.precision(array)

    tokens = np.tile(run.prompt_ids + run.ids[:-1], (way.texts, 1))
    cache, size = Cache(model.net.config, way.texts), way.chunk or tokens.shape[1]
    for start in range(0, tokens.shape[1], size):
        forward(model.net, tokens[:, start : start + size], cache, lambda _, *arrays: round_off(*arrays))
    logits = unembed(model.net, cache.stream[0, len(run.prompt_ids) - 1 : cache.length])
    round_off(logits)
    return logits


def sum_order(model: TransformerModel) -> Work[Table]:
    small = model.unit == "character"
    prompts = model.examples[: 40 if small else 3]
    changes: dict[str, list[tuple[Run, Floats, int]]] = {name: [] for name in WAYS}
    leads = []
    for index, prompt in enumerate(prompts):
        experiment = Experiment(model, prompt, GREEDY, max_tokens=None if small else 24, chat=model.has_chat_template)
        model.memory.forget()  # so that the run is computed one token at a time
        run = yield from part_of(generating(experiment), index, len(prompts))
        plain = np.stack([step.logits for step in run.steps])
        leads.append(np.diff(np.partition(plain, -2)[:, -2:])[:, 0])
        for name, way in WAYS.items():
            logits = _logits(model, run, way)
            changes[name].append((run, np.abs(logits - plain).max(-1), int((logits.argmax(-1) != run.ids).sum())))
            yield (index + 1) / len(prompts)
    all_leads = np.concatenate(leads)
    rows: list[Row] = []
    for name, results in changes.items():
        largest = max(float(change.max()) for _, change, _ in results)
        flips, flipped = int((all_leads < largest).sum()), sum(count for _, _, count in results)
        rows.append({"order": name, "largest_change": largest, "flips": flips, "flipped": flipped})
    cases = [
        [
            Case(run.experiment, run.text, f"moved {change.max():.0e}, lead {lead.min():.2f}")
            for (run, change, _), lead in zip(results, leads, strict=True)
        ]
        for results in changes.values()
    ]
    order, coarse = max(number(row, "largest_change") for row in rows[:3]), rows[-1]
    finding = (
        f"Another order moves a logit by up to {order:.0e}, bfloat16 by {coarse['largest_change']:.2g}: "
        f"more than the lead at {coarse['flips']} of {len(all_leads):,} steps."
    )
    forms = {"largest_change": "{:.1e}", "flips": "{}", "flipped": "{}"}
    return Table(rows, cases, finding, forms, ("largest_change",), 10, logarithmic=True)
