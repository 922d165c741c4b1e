"""A trace as a report."""

import math
from pathlib import Path

from ...engine.analysis.targets import spelling
from ...engine.analysis.trace_map import TraceMap
from ...engine.analysis.tracing import TraceRequest
from ...engine.generation.experiment import Experiment
from ..state.inquiry import Inquiry
from .commands import Command, Word, framing_flags, subject_words, text_flags
from .report import Report, Rows


def _command(base: Experiment, question: TraceRequest, shown: TraceMap, inquiry: Inquiry) -> Command:
    model, case, target = base.model, shown.case, shown.target
    words: list[Word]
    if shown.each:
        words = [model, "--prompts", Path(inquiry.prompts), *text_flags(target=inquiry.target, versus=inquiry.versus)]
    else:
        versus = None if target.versus is None else spelling(model, target.versus)
        words = [*subject_words(model, case.prompt), *text_flags(corrupt=case.corrupt, subject=case.subject)]
        words += text_flags(target=spelling(model, target.token), versus=versus)
    words += text_flags(after=question.framing.after, site=shown.site, to=",".join(map(str, question.to)))
    return Command("trace", *words, *(["--noising"] if question.noising else []), *framing_flags(base))


def _rows(shown: TraceMap) -> Rows:
    def figure(value: float) -> float | None:
        return None if math.isnan(value) else float(value)

    rows = []
    for layer, effects in enumerate(shown.effect):
        for column, effect in enumerate(effects):
            row: dict[str, object] = {"site": str(shown.site_at(layer, column)), "layer": layer}
            row |= {"head": column} if shown.is_by_head else {"position": column, "token": shown.tokens[column]}
            row["effect"] = figure(effect)
            if shown.spread is not None:
                row["spread"] = figure(shown.spread[layer, column])
            from_end = column - len(effects)
            for number, own in enumerate(shown.each, 1):
                is_long_enough = -from_end <= own.effect.shape[1]
                row[f"prompt {number}"] = figure(own.effect[layer, from_end]) if is_long_enough else None
            rows.append(row)
    return rows


def trace_report(
    base: Experiment, question: TraceRequest, shown: TraceMap, inquiry: Inquiry, title: str, sentence: str
) -> Report:
    strongest = ", ".join(f"{site} {effect:+.0%}" for site, effect in shown.strongest(3).items())
    finding = f"The {shown.measure} is {shown.clean:.2f} clean and {shown.corrupt:.2f} corrupt. {sentence}"
    finding += f" The strongest: {strongest or 'none'}. {shown.remark}".rstrip()
    prompts = (f"{own.case.prompt} / {own.case.corrupt or own.case.subject}" for own in shown.each or [shown])
    return Report(
        title, finding, _rows(shown), _command(base, question, shown, inquiry), base.model.name, "\n".join(prompts)
    )
