"""`llmlab generate`."""

from argparse import Namespace
from collections.abc import Sequence

import numpy as np

from ...engine.analysis.attention import looks_at
from ...engine.analysis.closeups import strongest_heads
from ...engine.generation.experiment import Experiment
from ...engine.generation.generate import generating, stream
from ...engine.generation.run import Run
from ...engine.models.conversation import Turn
from ...engine.models.focus import share
from ...engine.transformer.sites import positions_name
from ..text import percent, token_text, visible_lines
from ..wording import held_back_remark, how_it_stopped, unlearnt_remark
from .experiments import experiment_from
from .output import meter, print_json, print_table, remark, status_line, wait_for


def generate(args: Namespace) -> None:
    experiment = experiment_from(args)
    if args.json:
        run = wait_for(generating(experiment), "writing")
        print_json(run.to_dict(5 if args.top is None else args.top, args.attention))
        _remark_on(run)
        return
    run = _print_as_written(experiment)
    if args.top:
        _print_steps(run, args.top)
    if args.attention and experiment.model.heads:
        _print_attention(run)
    if run.stop != "end":
        remark(how_it_stopped(run))
    _remark_on(run)


def _remark_on(run: Run) -> None:
    remark(unlearnt_remark(run))
    if held_back := held_back_remark(run):
        remark(f"{held_back.removesuffix('.')}: --penalty-scope answer")


def _print_as_written(experiment: Experiment) -> Run:
    printed = 0
    with status_line() as line:
        for run in stream(experiment):
            if not run.steps:
                line.show("reading the prompt", run.progress)
                continue
            line.clear()
            text = visible_lines(run.text)
            print(text[printed:], end="", flush=True)
            printed = len(text)
    print(end="" if run.text.endswith("\n") else "\n", flush=True)
    return run


def _print_steps(run: Run, count: int) -> None:
    rows = []
    for index, step in enumerate(run.steps):
        for place, c in enumerate(step.top(count)):
            name = ("> " if c.id == step.id else "  ") + token_text(c.text)
            final = f"cut by {c.cut_by}" if c.cut_by else meter(c.p_final)
            if penalties := " and ".join(step.trace.penalties_on(c.id)):
                final += f" ({penalties} penalty: logit {step.trace.penalised[c.id]:.2f})"
            figures = str(c.id), f"{c.logit:.2f}", percent(c.p_model), percent(c.p_final)
            rows.append(["" if place else str(index), name, *figures, final])
    print()
    print_table(["step", "  token", "id", "logit", "model", "final", ""], rows, "rlrrrrl")


def _print_attention(run: Run) -> None:
    model = run.experiment.model
    focus = run.experiment.encoded.foci[0]
    tokens = run.prompt_ids + run.ids
    rows = []
    steps = (step.attention for step in run.steps)
    opening = run.steps[0].attention
    by_step = [share(weights, focus) for weights in steps if weights is not None]
    assert opening is not None
    for head in model.heads:
        shares = [float(each[head]) for each in by_step]
        strip = "".join("▁▂▃▄▅▆▇█"[min(int(value * 8), 7)] for value in shares)
        first = token_text(model.label(tokens[looks_at(opening[head], focus)]))
        rows.append([str(head), f"{sum(shares) / len(shares):.0%}", first, strip])
    print()
    print_table(["head", "mean", "first looks at", f"share on {focus.name}, step by step"], rows, "lrll")
    if turns := run.experiment.encoded.turns:
        _print_turns(run, turns)


def _print_turns(run: Run, turns: Sequence[Turn]) -> None:
    model = run.experiment.model
    weights = (step.attention for step in run.steps)
    shares = np.mean([[share(rows, turn.focus) for turn in turns] for rows in weights if rows is not None], axis=0)
    rows = []
    for turn, own in zip(turns, shares, strict=True):
        most = ", ".join(f"{head} {own[head]:.0%}" for head in strongest_heads(own, 3))
        rows.append([turn.name, positions_name(turn.positions) if turn.positions else "", f"{own.mean():.1%}", most])
    print(f"\nEach turn's share of the attention, over all steps and all {len(model.heads)} heads:")
    print_table(["turn", "positions", "mean", "most"], rows, "lrrl")
