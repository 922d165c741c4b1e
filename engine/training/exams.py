"""How well a model does so far: every question is checked, or the held-out text is scored."""

from statistics import fmean

import numpy as np

from ..arrays import Floats, Ints
from ..generation.experiment import Experiment
from ..generation.generate import generating
from ..models.characters import CharacterModel
from ..sampling.settings import GREEDY, Sampler
from ..transformer.forward import forward, unembed
from ..transformer.kv_cache import KVCache
from ..work import Work, part_of
from .gradients import cross_entropy
from .history import Exam, History
from .windows import Windows

PROSE = Sampler(temperature=0.7)  # greedy prose would only loop
BATCH_POSITIONS = 2048


def examining(model: CharacterModel, history: History, windows: Windows) -> Work[Exam]:
    step = len(history.losses)
    recent = history.losses[-20:]
    count = max(1, step // 8)  # early on the loss falls fast, so fewer steps are averaged
    loss = fmean(recent[-count:]) if recent else _loss_on(model, windows.batch(0))
    sampler = GREEDY if model.corpus.pairs else PROSE
    sample = yield from part_of(generating(Experiment(model, history.prompt, sampler)), 0, 2)
    if not model.corpus.pairs:
        return Exam(step, loss, None, _loss_on(model, windows.held_out_batch()), sample.text)
    correct = yield from part_of(_counting_right_answers(model, windows.pairs), 1, 2)
    return Exam(step, loss, correct, None, sample.text)


def _counting_right_answers(model: CharacterModel, passages: list[Ints]) -> Work[int]:
    """A greedy answer is right if each of the right characters is the likeliest in its place. One pass shows that."""
    corpus = model.corpus
    answered = set()
    waiting = sorted(range(len(passages)), key=lambda index: -len(passages[index]))
    while waiting:
        longest = len(passages[waiting[0]])
        count = max(1, BATCH_POSITIONS // longest)
        batch, waiting = waiting[:count], waiting[count:]
        tokens = np.stack([np.resize(passages[index], longest) for index in batch])  # what pads an end is not read
        leads = _logits(model, tokens).argmax(-1) == tokens[:, 1:]
        for row, index in enumerate(batch):
            question = corpus.pairs[index].question
            if leads[row, len(corpus.prompt(question)) - 1 : len(passages[index]) - 1].all():
                answered.add(question)
        yield 1 - len(waiting) / len(passages)
    return len(answered)


def _logits(model: CharacterModel, windows: Ints) -> Floats:
    """Windows [B, T + 1] give logits [B, T, V], for each character but the first."""
    return unembed(model.net, forward(model.net, windows[:, :-1], KVCache()))


def _loss_on(model: CharacterModel, windows: Ints) -> float:
    return cross_entropy(_logits(model, windows), windows[:, 1:])[0]
