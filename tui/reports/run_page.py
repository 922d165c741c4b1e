"""A run as a page to step through, in which a reader can move the temperature and top-p."""

import json
from typing import Any

import numpy as np

from ...engine.analysis.closeups import Baseline, intact_at
from ...engine.arrays import Floats, Ints
from ...engine.files import ASSETS
from ...engine.generation.generate import generate
from ...engine.generation.run import Run, Step
from ...engine.models.model import Model
from ...engine.sampling.ranking import ranked
from ...engine.transformer.config import Head
from ...engine.transformer.sites import site_names
from ...engine.work import finish
from ..drawing.rows import clamp
from ..glossary import glossary
from ..state.lab_view import View
from ..text import token_text, visible, visible_lines
from ..wording import edits_of, how_it_stopped
from .report import Report

LISTED = 8
NAMED = 100  # tokens whose own scores the page holds. The others' are grouped
GROUP_WIDTH = 0.1  # of a logit
TERMS = ("token", "logit", "softmax", "temperature", "top-p", "seed", "attention", "head", "intact", "KL divergence")


def _grouped(logits: Floats, named: Ints) -> list[tuple[float, int]]:
    """The other tokens in narrow groups, from the highest down: each group's mean logit and its count."""
    rest = np.delete(logits, named)
    rest = rest[np.isfinite(rest)].astype(np.float64)
    _, group, counts = np.unique(np.floor(-rest / GROUP_WIDTH), return_inverse=True, return_counts=True)
    return list(zip((np.bincount(group, rest) / counts).round(3).tolist(), counts.tolist(), strict=True))


def _step_data(step: Step, heads: list[Head], intact: Baseline | None) -> dict[str, Any]:
    scores = step.trace.penalised
    listed = [candidate.id for candidate in step.top(LISTED)]
    if intact:
        listed += ranked(intact.probabilities, 2).tolist()
    listed = list(dict.fromkeys(listed))
    named = [token for token in dict.fromkeys([*ranked(scores, NAMED).tolist(), *listed]) if scores[token] > -np.inf]
    top = [
        step.candidate(token)._asdict()
        | {"text": token_text(step.model.label(token)), "p_intact": intact and float(intact.probabilities[token])}
        | {"penalty": " and ".join(step.trace.penalties_on(token)), "penalised": float(scores[token])}
        for token in listed
        if scores[token] > -np.inf
    ]
    return {
        "id": step.id,
        "text": visible_lines(step.text),
        "forced": step.forced,
        "u": step.u,
        "p_final": step.p_final,
        "top": top,
        "named": [(token, token_text(step.model.label(token)), round(float(scores[token]), 5)) for token in named],
        "grouped": _grouped(scores, np.array(named)),
        "divergence": intact and intact.divergence,
        "attention": {head: np.round(row, 3).tolist() for head, row in step.rows_of(heads).items()},
    }


def _intact_steps(run: Run, other: Model | None) -> list[Baseline | None]:
    """What the model with no edits, or the second model, makes of this same text."""
    if not (run.experiment.edits or other) or (other and len(run.prompt_ids + run.ids) > other.context):
        return [None] * len(run.steps)
    return [finish(intact_at(run, len(run.prompt_ids) + step.index, step, other)) for step in run.steps]


def run_page(report: Report, view: View) -> str:
    """The page's script puts every text in as text, never as markup."""
    run = view.run
    model = view.model
    experiment = view.run.experiment
    settings = [f"{experiment.sampler}, seed {experiment.seed}", *edits_of(experiment), how_it_stopped(run)]
    page = {
        "model": visible(model.name),
        "finding": visible(report.finding),
        "settings": "; ".join(settings),
        "off": site_names(head for head in experiment.off if isinstance(head, Head)),
        "intact_text": visible_lines(generate(experiment.unedited()).text) if experiment.edits else None,
        "other": view.other and visible(view.other.name),
        "temperature": experiment.sampler.temperature,
        "top_p": experiment.sampler.top_p,
        "cuts_first": experiment.sampler.order == "llama.cpp",
        "command": report.command.text(public=True),
        "prompt": [visible_lines(piece) for piece in map(model.stream_decoder(()), run.prompt_ids)],
        "labels": [token_text(model.label(token)) for token in view.tokens],
        "focus": [view.focus.name, view.focus.start, view.focus.stop],
        "cursor": clamp(view.choices.cursor, 0, len(run.steps) - 1),
        "steps": [
            _step_data(step, view.choices.rows, intact)
            for step, intact in zip(run.steps, _intact_steps(run, view.other), strict=True)
        ],
        "terms": {term: glossary()[term] for term in TERMS},
    }
    template = (ASSETS / "run.html").read_text("utf-8")
    return template.replace("RUN_DATA", json.dumps(page, separators=(",", ":")).replace("<", "\\u003c"))
