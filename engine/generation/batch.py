"""Many experiments on one small model at once. A step of `tiny` is nearly all call overhead, which they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Tokens
from ..models.model import TransformerModel
from ..sampling.chain import sample
from ..sampling.close_calls import is_close_call, rounding
from ..sampling.settings import GREEDY
from ..transformer.ablation import silence
from ..transformer.cache import Cache
from ..transformer.forward import forward, unembed
from ..work import Work, part_of
from .experiment import Experiment
from .generate import generate, moment_after, why_stop

BATCH_CELLS = 2**22  # texts × positions × width × layers in one batch, which bounds its cache


@dataclass(frozen=True)
class Answer:
    """The text of a run, without its steps."""

    experiment: Experiment
    ids: Tokens

    @property
    def text(self) -> str:
        return self.experiment.model.decode(self.ids, self.experiment.fed.ids)


def answer_together(
    model: TransformerModel, experiments: Sequence[Experiment], blind_after: int | None = None
) -> Work[list[Answer]]:
    """The same texts as `generate` gives, for experiments with no forced tokens and heads set to zero.

    With `blind_after`, no head can see the question once the answer has that many tokens.
    """
    config = model.net.config
    size = max(1, BATCH_CELLS // (config.context * config.width * config.layers))
    batches = [experiments[start : start + size] for start in range(0, len(experiments), size)]
    answers: list[Answer] = []
    for index, batch in enumerate(batches):
        answers += yield from part_of(_lockstep(model, batch, blind_after), index, len(batches))
    return answers


def _lockstep(
    model: TransformerModel, experiments: Sequence[Experiment], blind_after: int | None
) -> Work[list[Answer]]:
    """All texts advance by position: one still reads its prompt while another already writes."""
    prompts = [experiment.fed.ids for experiment in experiments]
    answers: list[Tokens] = [() for _ in experiments]
    tokens = np.zeros((len(experiments), model.context + 1), np.intp)  # [B, S]
    for row, prompt in enumerate(prompts):
        tokens[row, : len(prompt)] = prompt
    cache = Cache(model.net.config, len(experiments))
    cache.reserve(model.context)
    cache.hidden = None if blind_after is None else np.zeros(tokens.shape, bool)
    hook = silence([experiment.off for experiment in experiments])
    greedy = [experiment.sampler == GREEDY for experiment in experiments]
    unfinished, doubtful = set(range(len(experiments))), set()
    end = min(map(len, prompts)) - 1  # each prompt's last token goes in alone, after any blindfold
    if end:
        forward(model.net, tokens[:, :end], cache, hook)
    while unfinished:
        end += 1
        writing = [row for row in unfinished if len(prompts[row]) <= end]
        if cache.hidden is not None:
            for row in writing:
                question = experiments[row].fed.foci[0]
                cache.hidden[row, question.start : question.stop] |= len(answers[row]) == blind_after
        logits = unembed(model.net, forward(model.net, tokens[:, end - 1 : end], cache, hook)[:, 0])
        leaders, close = _leaders(logits)
        for row in writing:
            experiment = experiments[row]
            token, doubt = (leaders[row], close[row]) if greedy[row] else _draw(logits[row], experiment, answers[row])
            tokens[row, end] = token
            answers[row] += (token,)
            if doubt and blind_after is None:
                doubtful.add(row)
            if row in doubtful or why_stop(experiment, answers[row]):
                unfinished.remove(row)
        yield end / (model.context + 1)
    for row in doubtful:
        answers[row] = generate(experiments[row]).ids
        yield 1.0
    return [Answer(experiment, ids) for experiment, ids in zip(experiments, answers, strict=True)]


def _leaders(logits: Floats) -> tuple[list[int], list[bool]]:
    """Each row's greedy choice, and whether it is a close call."""
    second, first = np.partition(logits, -2)[:, -2:].T
    return logits.argmax(-1).tolist(), (first - second <= 2 * rounding(logits)).tolist()


def _draw(logits: Floats, experiment: Experiment, answer: Tokens) -> tuple[int, bool]:
    moment = moment_after(experiment, answer)
    trace = sample(logits, experiment.sampler, moment)
    return trace.drawn, is_close_call(trace, experiment.sampler, moment)
