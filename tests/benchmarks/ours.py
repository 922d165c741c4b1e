"""llmlab's side of each race, through the same functions that the app and the commands call."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from tasks import (
    CORPUS,
    GPT2,
    LONG_PROMPT,
    MARY,
    PROMPT,
    SMOL,
    TEMPERATURE,
    TOKENS,
    TOP_P,
    peak_megabytes,
    serve,
    timed,
)

from llmlab.engine import Experiment, Sampler, generate, load, sample, stream
from llmlab.engine.work import finish

SAMPLER = Sampler(temperature=TEMPERATURE, top_p=TOP_P)
opened = cache(load)


def fresh(name):
    opened(name).memory.forget()
    return opened(name)


def launch():
    generate(Experiment(load(GPT2), PROMPT, max_tokens=1))


def memory():
    generate(Experiment(load(GPT2), PROMPT, SAMPLER, max_tokens=TOKENS))
    return peak_megabytes()


def token(name):
    steps, runs = stream(Experiment(fresh(name), PROMPT, SAMPLER, max_tokens=TOKENS + 1)), []
    next(steps)
    return timed(lambda: runs.extend(steps)) / len(runs)


def prompt():
    from llmlab.engine.transformer.cache import Cache
    from llmlab.engine.transformer.forward import forward, unembed

    net = opened(GPT2).net
    return timed(lambda: unembed(net, forward(net, np.array([LONG_PROMPT]), Cache(net.config))))


def sweep():
    from llmlab.engine.analysis.heads import ablation_effects
    from llmlab.engine.analysis.inside import Target

    model = opened(GPT2)
    return timed(lambda: finish(ablation_effects(model, model.encode(PROMPT), Target(MARY))))


def knob():
    experiment, runs = Experiment(fresh(GPT2), PROMPT, SAMPLER, max_tokens=TOKENS), []
    first = generate(experiment)
    seconds = timed(lambda: runs.append(generate(experiment.having(sampler=SAMPLER.having(top_p=TOP_P + 1e-7)))))
    assert runs[0].ids == first.ids and len(first.ids) == TOKENS
    return seconds


@cache
def real_logits():
    run = generate(Experiment(opened(GPT2), PROMPT, Sampler(temperature=0), max_tokens=TOKENS))
    return [step.trace.logits for step in run.steps]


def sampler():
    rows = real_logits()
    return timed(lambda: [sample(logits, SAMPLER).drawn for logits in rows], len(rows))


def train():
    from llmlab.engine.training.history import read_history
    from llmlab.tui.commands.main import main

    with tempfile.TemporaryDirectory() as folder:
        main(["train", str(CORPUS), "--out", folder])
        assert read_history(Path(folder)).exams[-1].correct >= 38


def ablation():
    from llmlab.engine.studies.catalog import studying

    return timed(lambda: finish(studying("ablation", fresh("tiny"))))


def ablation_singly():
    model = fresh("tiny")
    each = [(question, off) for off in ("", *map(str, model.heads)) for question in model.examples]
    return timed(lambda: [generate(Experiment(model, q, Sampler(temperature=0), off=off)) for q, off in each])


def answer():
    model = opened("tiny")
    return timed(lambda: [generate(Experiment(fresh("tiny"), q, SAMPLER)) for q in model.examples], 40)


serve(globals() | {"gpt2_token": lambda: token(GPT2), "smol_token": lambda: token(SMOL)})
