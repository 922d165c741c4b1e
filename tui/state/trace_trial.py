"""A cell of a trace as an experiment for the Lab."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...engine.analysis.trace_map import TraceMap
from ...engine.analysis.tracing import TraceRequest
from ...engine.edits.kinds import Edit, Patch
from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.transformer.sites import Site


class Trial(NamedTuple):
    experiment: Experiment
    cursor: int
    remark: str


def _patch(shown: TraceMap, cell: tuple[int, int], noising: bool, source: str, after: str) -> Patch:
    """A head is patched wherever the two prompts are linked and can differ, as in the trace."""
    pair = shown.pair
    site = shown.site_at(*cell)
    own = site.positions or [at for at in pair.partners if at >= pair.first_difference]
    if not own or own[0] not in pair.partners:
        raise LabError("The other prompt has no token at this position, so there is nothing to put in.")
    here, there = (own[0], pair.partners[own[0]]) if noising else (pair.partners[own[0]], own[0])
    return Patch(site._replace(positions=range(here, here + len(own))), source, after, None if there == here else there)


def _blanks(subject: range, patch: Patch) -> list[Edit]:
    """The subject's embeddings, but for one that the patch puts back."""
    restored = patch.site.positions if patch.site[:2] == (0, "stream") and patch.site.positions else range(0)
    stretches = [subject]
    if restored and restored.start in subject:
        stretches = [range(subject.start, restored.start), range(restored.stop, subject.stop)]
    return [Site(0, "stream", None, stretch) for stretch in stretches if stretch]


def trial_of(base: Experiment, question: TraceRequest, shown: TraceMap, cell: tuple[int, int]) -> Trial:
    case = shown.case
    noise = shown.pair.noise
    after = question.framing.after
    if noise and question.noising:
        raise LabError("The Lab cannot put in values that come from noise. Press r for the other direction.")
    corrupt = case.prompt if case.corrupt is None else case.corrupt
    prompt, source = (case.prompt, corrupt) if question.noising else (corrupt, case.prompt)
    patch = _patch(shown, cell, question.noising, source, after)
    plain = base.unedited().having(prompt=prompt, forced=(), max_tokens=None)
    ids = plain.model.read(prompt, replace(plain.framing, after=after)).ids
    start = len(plain.encoded.ids)
    if ids[:start] != plain.encoded.ids:  # the answer so far merges with the prompt's last token
        plain = plain.having(prompt=prompt + after)
        start = len(ids)
    forced = tuple(enumerate(ids[start:]))
    plain = plain.having(forced=forced, max_tokens=len(forced) + 1 if len(forced) >= plain.limit else None)
    own, other = ("clean", "corrupt") if question.noising else ("corrupt", "clean")
    remark = f"The {other} {patch.site} is put into the {own} run."
    if noise:
        remark = f"The subject is blanked here, in place of noise, and {patch.site} is restored."
    elif question.to:
        remark += " Here it reaches all that follows, not only the path."
    elif not (shown.each or np.isnan(shown.shift[cell])):
        before = shown.clean if question.noising else shown.corrupt
        after_patch = before + shown.shift[cell]
        remark = f"The {other} {patch.site} takes the {own} run from {before:+.2f} to {after_patch:+.2f}."
    edits = [patch, *(_blanks(noise.positions, patch) if noise else [])]
    return Trial(plain.with_edits(edits), len(forced), remark)
