"""`llmlab trace`."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from ...engine.analysis.trace_map import TraceMap
from ...engine.analysis.tracing import TraceRequest, receivers_named, tracing
from ...engine.arrays import Floats
from ...engine.work import TimeLeft, Work, finish, reporting
from ..text import clip, token_text, visible
from .experiments import cases_from, recorded
from .output import meter, print_json, print_table, remark, status_line

ESTIMATE_AFTER, WORTH_AN_ESTIMATE = 5, 60  # seconds


def _wait_with_estimate(work: Work[TraceMap]) -> TraceMap:
    time_left = TimeLeft()
    is_estimated = False

    def show(fraction: float) -> None:
        nonlocal is_estimated
        line.show("patching", fraction)
        if not is_estimated and (seconds := time_left.seconds(fraction, ESTIMATE_AFTER)) is not None:
            is_estimated = True
            if seconds > WORTH_AN_ESTIMATE:
                line.clear()
                remark(f"This map needs about {seconds / 60:,.0f} min more. Ctrl+C stops it.")

    with status_line() as line:
        return finish(work, show)


def _figure(effect: float) -> str:
    if np.isnan(effect):
        return ""
    return "." if abs(effect) < 0.005 else f"{effect:.2f}"


def _print_map(result: TraceMap) -> None:
    layers, columns = result.effect.shape
    if result.is_by_head:
        rows = [[f"L{layer}", *map(_figure, result.effect[layer])] for layer in range(layers)]
        print_table(["", *(f"H{number}" for number in range(columns))], rows, "l" + "r" * columns)
        return
    rows = []
    for position, (token, partner) in enumerate(zip(result.tokens, result.partners, strict=True)):
        other = "(none)" if partner is None else token_text(partner)
        if partner == token:
            other = ""
        rows.append([str(position), token_text(token), other, *map(_figure, result.effect[:, position])])
    print_table(["", "clean", "corrupt", *(f"L{layer}" for layer in range(layers))], rows, "rll" + "r" * layers)


def _print_trace(result: TraceMap, is_noising: bool, top: int) -> None:
    print(f"The {visible(result.measure)} is {result.clean:.3f} clean and {result.corrupt:.3f} corrupt.")
    if is_noising:
        print("The share of that which is lost (-) when one corrupt value is put into the clean run:\n")
    else:
        print("The share of that which comes back when one clean value is put into the corrupt run:\n")
    _print_map(result)
    cells = result.strongest_cells(top or result.effect.size)
    if cells:
        rows = []
        for cell in cells:
            spread = "" if result.spread is None else f" ± {result.spread[cell]:.3f}"
            size = abs(result.effect[cell] / result.effect[cells[0]])
            rows.append([str(result.site_at(*cell)), f"{result.effect[cell]:+.3f}{spread}", meter(size)])
        print()
        print_table(["strongest", "effect", ""], rows, "lrl")
    if result.each:
        rows = [
            [
                clip(visible(own.case.prompt), 60),
                f"{own.clean:.3f}",
                f"{own.corrupt:.3f}",
                "  ".join(f"{site} {effect:+.2f}" for site, effect in own.strongest(2).items()),
            ]
            for own in result.each
        ]
        print()
        print_table(["prompt", "clean", "corrupt", "strongest"], rows, "lrrl")


def _with_nulls(values: Floats) -> list[list[float | None]]:
    return [[None if np.isnan(value) else value for value in row] for row in values.tolist()]


def _as_data(result: TraceMap) -> dict[str, Any]:
    data = {name: getattr(result, name) for name in ("measure", "clean", "corrupt", "tokens", "partners")}
    data["effect"] = _with_nulls(result.effect)
    return data if result.spread is None else data | {"spread": _with_nulls(result.spread)}


def trace(args: Namespace) -> None:
    experiment, cases = cases_from(args)
    framing = replace(experiment.framing, after="".join(args.after))
    question = TraceRequest(tuple(cases), args.site, args.noising, receivers_named(args.to), framing, experiment.seed)
    result = _wait_with_estimate(reporting(tracing(experiment.model, question), lambda so_far: so_far.progress))
    remark(result.remark)
    if not args.json:
        _print_trace(result, args.noising, args.top)
        if all(case.target is None for case in cases):
            remark("No target was named, so the likeliest tokens are compared. --target and --versus name others.")
        return
    asked = {name: getattr(args, name) for name in ("target", "corrupt", "subject", "versus", "noising")}
    data = recorded(args, experiment, **asked, site=result.site, to=list(map(str, question.to))) | _as_data(result)
    if args.prompts:
        data["each"] = [{"prompt": own.case.prompt} | _as_data(own) for own in result.each or [result]]
    print_json(data)
