"""What each head of any transformer is like: whether it copies, and whether it is needed."""

import numpy as np

from ..analysis.heads import pattern_scores
from ..analysis.sweep import sweep
from ..arrays import Floats, log_softmax
from ..generation.experiment import Experiment
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..sampling.settings import GREEDY
from ..transformer.forward import unembed
from ..work import Work, reporting
from .table import Case, Row, Table, best, number

MANY_HEADS = 16  # with more, the strongest are listed first
INDUCTION_HEAD = 0.5
NEEDED = 0.1  # nats
TEXT_LENGTH = 48
ANSWERS_SHOWN = 3


def _rows(model: TransformerModel, figures: dict[str, Floats]) -> list[Row]:
    first = next(iter(figures.values()))
    heads = sorted(model.heads, key=lambda head: -first[head]) if len(model.heads) > MANY_HEADS else model.heads
    return [{"head": str(head), **{field: float(v[head]) for field, v in figures.items()}} for head in heads]


def _cases_without(model: TransformerModel, rows: list[Row]) -> list[list[Case]]:
    """These figures come from no answer. Offer example prompts, to be run with the row's head off."""
    prompts = model.examples[:ANSWERS_SHOWN]
    examples = [Experiment(model, prompt, GREEDY, chat=model.has_chat_template) for prompt in prompts]
    heads = [row["head"] for row in rows]
    return [[Case(example.having(off=head), "", f"try with {head} off") for example in examples] for head in heads]


def induction(model: TransformerModel) -> Work[Table]:
    scores = yield from pattern_scores(model)
    rows = _rows(model, scores)
    top, previous = best(rows, "induction"), best(rows, "previous")
    count = int((scores["induction"] > INDUCTION_HEAD).sum())
    finding = (
        f"{count or 'None'} of {len(rows)} heads copy (induction over {INDUCTION_HEAD}); the best is {top['head']}, "
        f"{top['induction']:.2f}. {previous['head']} looks one back most, {previous['previous']:.2f}."
    )
    forms = dict.fromkeys(scores, "{:.2f}")
    return Table(rows, _cases_without(model, rows), finding, forms, ("induction", "previous"), 1)


def redundancy(model: TransformerModel) -> Work[Table]:
    text = model.reference[: model.context if model.writes_characters else TEXT_LENGTH]
    following = np.arange(len(text) - 1), np.array(text[1:])

    def loss(streams: Floats) -> Floats:
        each_logits = (unembed(model.net, stream) for stream in streams)
        return np.array([-log_softmax(logits)[following].mean() for logits in each_logits])

    result = yield from reporting(sweep(model, Context(text[:-1]), loss), lambda so_far: so_far.progress)
    rows = _rows(model, {"loss_change": result.ablated - result.baseline})
    top = best(rows, "loss_change")
    needed = sum(number(row, "loss_change") > NEEDED for row in rows)
    finding = (
        f"{needed} of {len(rows)} heads add over {NEEDED} to a loss of {result.baseline:.2f} when off; "
        f"{top['head']} adds most, {top['loss_change']:.2f}."
    )
    scale = max(number(top, "loss_change"), NEEDED)
    return Table(rows, _cases_without(model, rows), finding, {"loss_change": "{:+.3f}"}, ("loss_change",), scale)
