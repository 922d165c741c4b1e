"""`llmlab trace`."""

import time
from argparse import Namespace
from dataclasses import replace

import numpy as np

from ...engine.analysis.tracing import Question, TraceMap, tracing
from ...engine.work import Work, finish
from ..text import token_text, visible
from .experiments import experiment_from
from .output import meter, print_json, print_table, remark, status_line

ESTIMATE_AFTER, WORTH_AN_ESTIMATE = 5, 60  # seconds


def _wait_with_estimate(work: Work[TraceMap]) -> TraceMap:
    first: tuple[float, float] | None = None  # when the map itself was first under way, and how far
    is_estimated = False

    def show(fraction: float) -> None:
        nonlocal first, is_estimated
        line.show("patching", fraction)
        if fraction and not is_estimated:
            first = first or (time.monotonic(), fraction)
            seconds, gained = time.monotonic() - first[0], fraction - first[1]
            is_estimated = seconds > ESTIMATE_AFTER and gained > 0
            if is_estimated and (left := seconds * (1 - fraction) / gained) > WORTH_AN_ESTIMATE:
                line.clear()
                remark(f"This map needs about {left / 60:,.0f} min more. Ctrl+C stops it.")

    with status_line() as line:
        return finish(work, show)


def _figure(effect: float) -> str:
    return "" if np.isnan(effect) else "." if abs(effect) < 0.005 else f"{effect:.2f}"


def _print_map(result: TraceMap) -> None:
    layers, columns = result.effect.shape
    if result.is_by_head:
        rows = [[f"L{layer}", *map(_figure, result.effect[layer])] for layer in range(layers)]
        print_table(["", *(f"H{number}" for number in range(columns))], rows, "l" + "r" * columns)
        return
    rows = []
    for position, (token, partner) in enumerate(zip(result.tokens, result.partners, strict=True)):
        other = "(none)" if partner is None else "" if partner == token else token_text(partner)
        rows.append([str(position), token_text(token), other, *map(_figure, result.effect[:, position])])
    print_table(["", "clean", "corrupt", *(f"L{layer}" for layer in range(layers))], rows, "rll" + "r" * layers)


def _print_trace(result: TraceMap, is_noising: bool, top: int) -> None:
    print(f"The {visible(result.measure)} is {result.clean:.3f} clean and {result.corrupt:.3f} corrupt.")
    if is_noising:
        print("The share of that which is lost (-) when one corrupt value is put into the clean run:\n")
    else:
        print("The share of that which comes back when one clean value is put into the corrupt run:\n")
    _print_map(result)
    if strongest := result.strongest(top or result.effect.size):
        scale = max(map(abs, strongest.values()))
        rows = [[site, f"{effect:+.3f}", meter(abs(effect) / scale)] for site, effect in strongest.items()]
        print()
        print_table(["strongest", "effect", ""], rows, "lrl")


def trace(args: Namespace) -> None:
    experiment = experiment_from(args)
    model, prompt, framing = experiment.model, experiment.prompt, replace(experiment.framing, after="".join(args.after))
    asked = {name: getattr(args, name) for name in ("target", "corrupt", "subject", "versus", "noising", "seed")}
    result = _wait_with_estimate(tracing(model, Question(prompt, **asked, site=args.site, to=args.to, framing=framing)))
    remark(result.remark)
    if not args.json:
        _print_trace(result, args.noising, args.top)
        return
    settings = asked | {"site": result.site, "to": sorted(map(str, args.to))}
    settings |= {name: getattr(framing, name) for name in ("bos", "chat", "date", "after")}
    figures = {name: getattr(result, name) for name in ("measure", "clean", "corrupt", "tokens", "partners")}
    effect = [[None if np.isnan(value) else value for value in row] for row in result.effect.tolist()]
    print_json({"model": model.name, "prompt": prompt, "settings": settings, **figures, "effect": effect})
