"""A passage through the sampler, written out as one would work it by hand."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Floats, softmax
from .chain import PENALTIES, SamplerTrace
from .ranking import rank_of
from .settings import Sampler

LARGEST_EXPONENT = 10  # beyond this the largest score is subtracted first, as a computer always does


@dataclass(frozen=True)
class Line:
    stage: str
    label: str
    values: list[float | None]  # for each token on show; None where it has been cut
    note: str = ""
    is_result: bool = False


def working(trace: SamplerTrace, sampler: Sampler, ids: list[int]) -> list[Line]:
    """Sums run over all tokens, and not only over those on show."""

    def line(stage: str, label: str, values: Floats, alive: Floats, note: str = "", is_result: bool = False) -> Line:
        shown = [float(values[token]) if alive[token] > -np.inf else None for token in ids]
        return Line(stage, label, shown, note, is_result)

    def softmax_lines(stage: str, scores: Floats) -> list[Line]:
        lines = []
        if abs(largest := float(scores.max())) > LARGEST_EXPONENT:
            scores = scores - largest
            lines.append(line(stage, f"− {largest:.4g}", scores, scores, "the largest"))
        powers = np.exp(scores)
        lines.append(line(stage, "e^x", powers, scores, f"sum {powers.sum():.4g}"))
        return [*lines, line(stage, "÷ sum", powers / powers.sum(), scores, is_result=True)]

    scores = trace.logits.astype(np.float64)
    lines = [line("model", "logit", scores, scores)]
    is_normalised = False
    for (_, before), (stage, after) in pairwise(trace.stages.items()):
        if stage in PENALTIES:
            scores = after.astype(np.float64)
            lines.append(line(stage, "penalised", scores, after))
        elif stage == "temperature":
            with np.errstate(over="ignore"):
                scores = np.where(before > -np.inf, np.clip(scores / sampler.temperature, -1e300, 1e300), -np.inf)
            lines += [line(stage, f"÷ {sampler.temperature:g}", scores, scores), *softmax_lines(stage, scores)]
            is_normalised = True
        else:
            if not is_normalised:
                lines += softmax_lines("softmax", scores)
            probabilities = softmax(before)
            is_normalised = True
            if test := _test_of(stage, sampler, before, ids):
                label, figures, limit = test
                lines.append(line(stage, label, figures, before, limit))
            kept = float(probabilities[after > -np.inf].sum())
            lines.append(line(stage, "kept", probabilities, after, f"sum {kept:.4g}"))
            lines.append(line(stage, "÷ sum", softmax(after), after, is_result=True))
    return lines if is_normalised else lines + softmax_lines("softmax", scores)


def _test_of(stage: str, sampler: Sampler, logits: Floats, ids: list[int]) -> tuple[str, Floats, str] | None:
    """The figure by which a stage cuts, with its name and the limit."""
    probabilities = softmax(logits)
    figures = np.zeros(len(logits))
    if stage in ("top-k", "greedy"):
        figures[ids] = [rank_of(logits, token) for token in ids]
        return "rank", figures, f"up to {1 if stage == 'greedy' else sampler.top_k}"
    if stage == "top-p":
        order = np.argsort(-logits, kind="stable")
        figures[order] = probabilities[order].cumsum(dtype=np.float64)
        return "total", figures, f"until {sampler.top_p:g}"
    if stage == "min-p":
        return "÷ leader", probabilities / probabilities.max(), f"from {sampler.min_p:g}"
    alive = logits > -np.inf
    if stage == "top-n-sigma":
        figures[alive] = (logits.max() - logits[alive]) / max(float(logits[alive].std(dtype=np.float64)), 1e-30)
        return "sigmas", figures, f"up to {sampler.top_n_sigma:g}"
    if stage == "typical":
        surprises = -np.log(np.maximum(probabilities[alive], 1e-38))
        figures[alive] = np.abs(surprises - float(probabilities[alive] @ surprises))
        return "off mean", figures, f"mass {sampler.typical_p:g}"
    return None
