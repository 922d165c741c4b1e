"""What can come next after each of many continuations of one prompt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from ..arrays import Floats, Tokens
from ..edits.hooks import hook_from
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..sampling.chain import SamplingState, chances
from ..transformer.forks import Forks, Past
from ..transformer.forward import forward, unembed
from ..work import Work
from .experiment import Experiment

MOST_TOGETHER = 36
BATCH_BYTES, KEPT_BYTES = 100 * 10**6, 300 * 10**6  # of the continuations' own keys and values
SPARE = 10  # tokens that are so many times too unlikely are kept too, for when the floor is lowered


class Choices(NamedTuple):
    least: float  # all tokens that are at least so likely are here
    tokens: list[tuple[int, float]]


class Expander:
    """It remembers its answers, so that a tree can be deepened without computing the old part again."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._prompt = experiment.encoded.ids
        self._forced = dict(experiment.forced)
        self._choices: dict[Tokens, Choices] = {}
        self._past: Past | None = None
        self._room = 0
        self._batches = LRUCache[int, Forks](KEPT_BYTES, lambda forks: forks.size)
        self._rows: dict[Tokens, tuple[int, int]] = {}  # for a continuation: its batch's number, and its row there
        self._count = 0

    def batch_size(self, length: int) -> int:
        """For continuations of so many tokens."""
        model = self.experiment.model
        per_token = model.net.config.cached_bytes_per_token if isinstance(model, TransformerModel) else 1
        return max(1, min(BATCH_BYTES // (max(length, 16) * per_token), MOST_TOGETHER))

    def choices(self, paths: Sequence[Tokens], least: Sequence[float]) -> Work[list[Choices]]:
        """For continuations of equal length: the next tokens with at least these chances, after the sampler."""
        floors = dict(zip(paths, least, strict=True))
        if new := [path for path in paths if path not in self._choices or self._choices[path].least > floors[path]]:
            for path, logits in zip(new, (yield from self._logits_after(new)), strict=True):
                self._choices[path] = self._sampled(path, logits, floors[path] / SPARE)
        return [self._choices[path] for path in paths]

    def _sampled(self, path: Tokens, logits: Floats, least: float) -> Choices:
        if len(path) in self._forced:
            return Choices(0, [(self._forced[len(path)], 1)])
        experiment = self.experiment
        p = chances(logits, experiment.sampler, SamplingState(1, self._prompt, path, experiment.model.breaks_repeat))
        tokens = np.flatnonzero(p >= least)
        return Choices(least, list(zip(tokens.tolist(), p[tokens].tolist(), strict=True)))

    def _logits_after(self, paths: list[Tokens]) -> Work[Sequence[Floats]]:
        model = self.experiment.model
        edits = self.experiment.edits
        length = len(paths[0])
        if not (length and isinstance(model, TransformerModel)):
            predictions = []
            for path in paths:
                predictions.append((yield from model.predicting(Context(self._prompt + path, edits))).logits)
            return predictions
        if self._past is None or length > self._room:
            self._room = max(2 * length, 64)
            self._past = yield from model.past(Context(self._prompt, edits), self._room)
        hook = hook_from((yield from model.preparer.actions(edits)))
        forks, known = self._forks_for(paths, self._past)
        new = np.array([path[known:] for path in paths])
        streams = forward(model.net, new, forks, len(self._prompt) + known, hook)[:, -1]
        if forks.size <= KEPT_BYTES:
            self._count += 1
            self._batches[self._count] = forks
            self._rows |= {path: (self._count, row) for row, path in enumerate(paths)}
        return list(unembed(model.net, streams))

    def _forks_for(self, paths: list[Tokens], past: Past) -> tuple[Forks, int]:
        """With how many tokens of each path it holds: all but the last, or none if some were given up."""
        places = [self._rows.get(path[:-1], (0, 0)) for path in paths]
        if all(batch in self._batches for batch, _ in places):
            known = len(paths[0]) - 1
            return Forks.gathered(past, [(self._batches[batch], row) for batch, row in places], known), known
        return Forks(past, len(paths[0])), 0
