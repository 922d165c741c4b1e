"""Many experiments on one model at once. They share each reading of the weights, and the cost of each call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Tokens
from ..edits.hooks import Action, batch_hook_from
from ..edits.resolved import Edits
from ..models.model import Model
from ..models.prediction import Context
from ..models.transformer_model import TransformerModel
from ..sampling.chain import check_logits, sample
from ..sampling.settings import GREEDY
from ..transformer.forks import Forks
from ..transformer.forward import forward, unembed
from ..transformer.kv_cache import KVCache
from ..transformer.passes import check_room, pass_length
from ..transformer.sites import Hook
from ..work import Work
from .draft import Draft
from .experiment import Experiment
from .generate import writing

BATCH_BYTES = 400 * 10**6  # of key-value caches


@dataclass(frozen=True)
class Answer:
    """The text of a run, without its steps."""

    experiment: Experiment
    ids: Tokens
    stop: str | None = None

    @property
    def text(self) -> str:
        return self.experiment.model.decode(self.ids, self.experiment.encoded.ids)


def answer_together(experiments: Sequence[Experiment]) -> Work[list[Answer]]:
    """The same texts as `generate` gives. An edit that some answer ends before is no mistake here."""
    model = experiments[0].model
    drafts = [Draft(experiment, experiment.encoded.ids) for experiment in experiments]
    shared = len(drafts[0].prompt) if _have_one_past(drafts) else 0
    size = _batch_size(model, max(max(map(_longest_text, drafts)) - shared, 1))
    for first in range(0, len(drafts), size):
        batch = drafts[first : first + size]
        in_step = isinstance(model, TransformerModel) and size > 1
        predict = _Lockstep(model, batch).predict if in_step else _predict_singly  # type: ignore[arg-type]
        for _ in writing(batch, predict, _choose):
            done = 1 if batch[-1].stop else len(batch[-1].ids) / batch[-1].experiment.limit
            yield (first + len(batch) * done) / len(drafts)
    return [Answer(draft.experiment, tuple(draft.ids), draft.stop) for draft in drafts]


def _longest_text(draft: Draft) -> int:
    return min(len(draft.prompt) + draft.experiment.limit, draft.experiment.model.context)


def _have_one_past(drafts: Sequence[Draft]) -> bool:
    return len({Context(draft.prompt, draft.experiment.edits) for draft in drafts}) == 1


def _batch_size(model: Model, positions: int) -> int:
    if not isinstance(model, TransformerModel):
        return 1
    config = model.net.config
    return max(1, min(BATCH_BYTES // (positions * config.cached_bytes_per_token), pass_length(config)))


def _choose(draft: Draft, logits: Floats) -> int:
    if draft.experiment.sampler == GREEDY:  # the studies ask for thousands of these, and need no stages
        return int(logits.argmax())
    return sample(logits, draft.experiment.sampler, draft.sampling_state(len(draft.ids))).drawn


def _predict_singly(drafts: Sequence[Draft]) -> Work[Mapping[Draft, Floats]]:
    prediction = yield from drafts[0].experiment.model.predicting(drafts[0].context)
    check_logits(prediction.logits)
    return {drafts[0]: prediction.logits}


class _Lockstep:
    """All texts of a batch advance by position: one may still read its prompt while another already writes."""

    def __init__(self, model: TransformerModel, drafts: Sequence[Draft]) -> None:
        self._model = model
        self._drafts = list(drafts)
        self._cache = KVCache(max(map(_longest_text, drafts)))
        self._position = 0
        self._actions: dict[Edits, list[Action]] = {}

    def predict(self, unfinished: Sequence[Draft]) -> Work[Mapping[Draft, Floats]]:
        if self._position == 0:
            streams = yield from self._forking() if _have_one_past(self._drafts) else self._starting()
        else:
            self._drop_finished(unfinished)
            tokens = np.array([[_token_at(draft, self._position)] for draft in self._drafts])
            streams = forward(self._model.net, tokens, self._cache, self._position, self._hook)[:, 0]
            self._position += 1
        due = [row for row, draft in enumerate(self._drafts) if not draft.stop and len(draft.prompt) <= self._position]
        if not due:
            return {}
        logits = unembed(self._model.net, streams[due])
        check_logits(logits)
        return {self._drafts[row]: own for row, own in zip(due, logits, strict=True)}

    def _forking(self) -> Work[Floats]:
        """The one prompt is read and stored once."""
        context, model = self._drafts[0].context, self._model
        room = self._cache.room - len(context.tokens)
        check_room(model.net.config, room * len(self._drafts))
        self._actions[context.edits] = yield from model.preparer.actions(context.edits)
        stream = (yield from model.final_streams(context))[-1]
        self._cache = Forks((yield from model.past(context, room)), room)
        self._hook = self._hook_for([context.edits] * len(self._drafts))
        self._position = len(context.tokens)
        return np.array([stream] * len(self._drafts))

    def _starting(self) -> Work[Floats]:
        """As far as the shortest prompt goes. Texts that agree so far are computed once, and then copied."""
        net = self._model.net
        end = min(len(draft.prompt) for draft in self._drafts)
        check_room(net.config, self._cache.room * len(self._drafts))
        starts = [draft.context.until(end) for draft in self._drafts]
        rows: dict[Context, int] = {}
        for start in starts:
            rows.setdefault(start, len(rows))
            if start.edits not in self._actions:
                self._actions[start.edits] = yield from self._model.preparer.actions(start.edits)
        tokens = np.array([start.tokens for start in rows])
        hook = self._hook_for([start.edits for start in rows])
        length = max(1, pass_length(net.config) // len(rows))
        for first in range(0, end, length):
            yield first / end
            streams = forward(net, tokens[:, first : first + length], self._cache, first, hook)[:, -1]
        copies = [rows[start] for start in starts]
        self._select(copies, self._drafts)
        self._position = end
        return streams[copies]

    def _drop_finished(self, unfinished: Sequence[Draft]) -> None:
        """That copies the caches, so it waits until it pays."""
        if len(unfinished) <= 0.75 * len(self._drafts):
            self._select([row for row, draft in enumerate(self._drafts) if not draft.stop], unfinished)

    def _select(self, rows: list[int], drafts: Sequence[Draft]) -> None:
        self._cache.select(rows)
        self._drafts = list(drafts)
        self._hook = self._hook_for([draft.experiment.edits for draft in drafts])

    def _hook_for(self, edits_by_row: list[Edits]) -> Hook:
        rows: dict[Edits, list[int]] = {}
        for row, edits in enumerate(edits_by_row):
            rows.setdefault(edits, []).append(row)
        actions = [(action, np.array(own)) for edits, own in rows.items() for action in self._actions[edits]]
        return batch_hook_from(actions, len(edits_by_row))


def _token_at(draft: Draft, position: int) -> int:
    """A finished draft is fed its last token again; nothing reads the result."""
    return draft.prompt[position] if position < len(draft.prompt) else draft.ids[-1]
