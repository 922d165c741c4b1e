"""llmlab's side of each race, through the same functions that the app and the commands call."""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from tasks import (
    CLEAN,
    CORPUS,
    CORRUPT,
    DEPTH,
    FLOOR,
    GPT2,
    LONG_PROMPT,
    MARY,
    PROMPT,
    TEMPERATURE,
    TOKENS,
    TOP_P,
    TOWER,
    peak_megabytes,
    serve,
    timed,
)

from llmlab.engine import Experiment, Sampler, generate, load, sample, set_threads, stream
from llmlab.engine.work import finish

SAMPLER = Sampler(temperature=TEMPERATURE, top_p=TOP_P)
opened = cache(load)


def fresh(name):
    opened(name).forget()
    return opened(name)


def endless(model, count, seed=1):
    """An experiment that writes so many tokens: the end token, if drawn, does not stop it."""
    model.ends = lambda token: False
    return Experiment(model, PROMPT, SAMPLER, seed, max_tokens=count)


def launch(name):
    generate(Experiment(load(name), PROMPT, max_tokens=1))


def memory(name, count=TOKENS):
    generate(endless(load(name), int(count)))
    return peak_megabytes()


def token(name):
    runs = stream(endless(fresh(name), TOKENS + 1))
    next(run for run in runs if run.steps)
    return timed(lambda: [run.steps[-1].attention for run in runs], TOKENS)


def six(name):
    from llmlab.engine.generation.batch import answer_together

    def answering(count):
        return timed(lambda: finish(answer_together([endless(fresh(name), count, seed) for seed in range(6)])))

    return (answering(1 + TOKENS // 2) - answering(1)) / (TOKENS // 2)


def two_runs(name, how):
    """Two processes that each write 200 tokens."""
    command = ["llmlab", "generate", name, PROMPT, "--max-tokens", "200", "--temperature", "0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    if how == "together":
        return timed(lambda: [process.wait() for process in [subprocess.Popen(command, **quiet) for _ in range(2)]])
    return timed(lambda: [subprocess.run(command, **quiet) for _ in range(2)])


def beside_busy(name, threads=None):
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        set_threads(threads and int(threads))
        try:
            return token(name)
        finally:
            set_threads(None)
            busy.kill()


def prompt(name, logits):
    from llmlab.engine.models.prediction import Context
    from llmlab.engine.transformer.forward import unembed

    model, wanted = fresh(name), slice(None) if logits == "all" else slice(-1, None)
    reading = model.final_streams(Context(tuple(LONG_PROMPT)))
    return timed(lambda: unembed(model.net, np.array(finish(reading)[wanted])))


def sweep():
    from llmlab.engine.analysis.heads import ablation_effects
    from llmlab.engine.analysis.targets import Target
    from llmlab.engine.models.prediction import Context

    model = opened(GPT2)
    return timed(lambda: finish(ablation_effects(model, Context(model.encode(PROMPT)), Target(MARY))))


def tracing(site):
    from llmlab.engine import trace

    model = opened(GPT2)
    return timed(lambda: trace(model, CLEAN, corrupt=CORRUPT, target=" John", versus=" Mary", site=site, bos=True))


def branching():
    from llmlab.engine import branches

    model, trees = fresh(GPT2), []
    seconds = timed(lambda: trees.append(branches(model, TOWER, depth=DEPTH, floor=FLOOR)))
    assert len(trees[0].nodes) == 45
    return seconds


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


serve(globals())
