"""The loop that writes: predict, sample, append, and again."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..arrays import Tokens
from ..sampling.chain import Moment, sample
from ..sampling.close_calls import is_close_call
from ..transformer.memory import Prediction, Query
from ..work import Work, reporting
from .experiment import Experiment
from .run import Run, Step


def generate(experiment: Experiment) -> Run:
    """Carry out an experiment."""
    return deque(stream(experiment), maxlen=1)[0]


def generating(experiment: Experiment) -> Work[Run]:
    for run in stream(experiment):
        yield len(run.steps) / experiment.limit
    return run


def stream(experiment: Experiment) -> Iterator[Run]:
    """The run so far, after every token. To cancel it, stop iterating."""
    model, prompt, forced = experiment.model, experiment.fed.ids, dict(experiment.forced)
    spell = model.speller(prompt)
    run, answer = Run(experiment), Tokens()
    while run.stop is None:
        moment, is_forced = moment_after(experiment, answer), len(answer) in forced
        work = _next_step(experiment, moment, is_forced)
        prediction, drawn = yield from reporting(work, partial(Run, experiment, run.steps, None))
        token = forced.get(len(answer), drawn)
        answer += (token,)
        logits, attention = prediction.logits, prediction.attention
        step = Step(token, spell(token), logits, attention, experiment.sampler, moment, model, is_forced)
        stop = why_stop(experiment, answer)
        if stop:  # the bytes of an unfinished character will get no other chance
            step = replace(step, text=model.decode(answer, prompt)[len(run.text) :])
        run = Run(experiment, (*run.steps, step), stop)
        yield run


def _next_step(experiment: Experiment, moment: Moment, is_forced: bool) -> Work[tuple[Prediction, int]]:
    model, sampler, prompt, answer = experiment.model, experiment.sampler, moment.prompt, moment.answer
    query = Query(prompt, prompt + answer, experiment.ablation)
    prediction = yield from model.predict(query, ahead=() if answer else model.earlier_answer(query))
    trace = sample(prediction.logits, sampler, moment)
    if not (prediction.plain or is_forced) and (prediction.fragile or is_close_call(trace, sampler, moment)):
        prediction = yield from model.predict(query, plain=True)
        trace = sample(prediction.logits, sampler, moment)
    return prediction, trace.drawn


def moment_after(experiment: Experiment, answer: Tokens) -> Moment:
    return Moment(experiment.seed, experiment.fed.ids, answer, experiment.model.breaks_repeat)


def why_stop(experiment: Experiment, answer: Tokens) -> str | None:
    if experiment.model.ends(answer[-1]):
        return "end"
    if len(experiment.fed.ids) + len(answer) >= experiment.model.context:
        return "context"
    return "limit" if len(answer) >= experiment.limit else None
