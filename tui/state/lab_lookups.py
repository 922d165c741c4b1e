"""Asking the engine for what the panes in view need beyond the run itself."""

from collections.abc import Collection, Generator
from functools import partial
from typing import TYPE_CHECKING

from ...engine.analysis import closeups
from ...engine.analysis.heads import ablation_effects, pattern_scores
from ...engine.analysis.residual import LensRow
from ...engine.analysis.scoring import Scores, scoring
from ...engine.analysis.sweep import sweep_products
from ...engine.analysis.targets import Target
from ...engine.arrays import Floats
from ...engine.generation.batch import Answer, answer_together
from ...engine.generation.experiment import Experiment
from ...engine.generation.run import Step
from ...engine.models.model import Model
from ...engine.models.prediction import Context
from ...engine.models.transformer_model import TransformerModel
from ...engine.studies.each_head import each_head_off
from ...engine.transformer.config import Head
from ...engine.work import reporting
from .frontend import Frontend
from .lab_view import FEW_HEADS, View
from .lookup import Lookup
from .session import LONG_WORK, patience_with

if TYPE_CHECKING:
    from ...engine.analysis.diffing import Diff

BLOCK = 192  # positions whose attention is fetched together
MOST_ROWS = 8


def _changes(
    model: TransformerModel, context: Context, target: Target, by_mean: bool
) -> Generator[Floats, None, Floats]:
    sweeping = ablation_effects(model, context, target, by_mean)
    result = yield from reporting(sweeping, lambda sweep: sweep.ablated - sweep.baseline)
    return result.ablated - result.baseline


class Lookups:
    def __init__(self, frontend: Frontend, model: Model) -> None:
        self.model = model
        self._patience = patience_with(model) / 4
        self._step = Lookup[Step](frontend, "step")
        self._intact = Lookup[closeups.Baseline](frontend, "intact")
        self._lens = Lookup[list[LensRow]](frontend, "lens")
        self._scores = Lookup[Scores](frontend, "scores")
        self._attention = Lookup[closeups.AttentionRows](frontend, "attention")
        self._worth_seeing = Lookup[Floats](frontend, "rows")
        self._effects = Lookup[Floats](frontend, "map")
        self._patterns = Lookup[dict[str, Floats]](frontend, "map")
        self._each = Lookup[list[Answer]](frontend, "page")
        self._weights = Lookup[Floats](frontend, "turns")
        self._diff: Lookup[Diff] = Lookup(frontend, "diff")
        self._allowed_sweep: Context | None = None

    def stop(self) -> None:
        for lookup in vars(self).values():
            if isinstance(lookup, Lookup):
                lookup.stop()

    def allow_long_sweep(self, view: View) -> None:
        self._allowed_sweep = closeups.context_at(view.run, view.position)

    def heads_worth_seeing(self, view: View) -> list[Head]:
        """Those that push hardest for the answer's first token, or against it."""
        model = self.model
        if len(model.heads) <= FEW_HEADS or not isinstance(model, TransformerModel):
            return list(model.heads)
        if not view.run.steps:
            return []
        context = closeups.context_at(view.run, view.start)
        target = Target(view.run.ids[0])
        effects = self._worth_seeing.want(context, partial(closeups.direct_at, model, context, target), self._patience)
        return [] if effects is None else closeups.strongest_heads(effects, MOST_ROWS)

    def fill(self, view: View, panes: Collection[str]) -> None:
        run = view.run
        position = view.position
        experiment = view.run.experiment
        if not run.steps:
            return
        context = closeups.context_at(run, position)
        if view.in_prompt:
            key = (context, experiment.sampler)
            self._step.want(key, partial(closeups.prompt_step, run, position), self._patience)
            view.step = self._step.value
            view.step_is_stale = not self._step.fresh
        else:
            view.step = run.steps[position - view.start]
        scored = closeups.context_at(run, view.start)
        if view.in_prompt and view.choices.colour in ("probability", "entropy"):
            view.scores = self._scores.want(scored, partial(scoring, self.model, scored), self._patience)
        if view.step and not view.step_is_stale and view.beside_name and "bars" in panes:
            predicting = partial(closeups.intact_at, run, position, view.step, view.other)
            view.intact = self._intact.want((context, view.other), predicting, self._patience)
        self._compare(view)
        if isinstance(self.model, TransformerModel):
            self._look_inside(self.model, view, context, panes)

    def _compare(self, view: View) -> None:
        if not view.other:
            self._diff.clear()
        elif view.run.stop and not view.writing:
            from ...engine.analysis.diffing import diffing

            asked = self.model, view.other, view.tokens, view.run.experiment.edits
            view.diff = self._diff.want(asked, partial(diffing, *asked), 4 * self._patience)

    def _look_inside(self, model: TransformerModel, view: View, context: Context, panes: Collection[str]) -> None:
        target, choices = view.target, view.choices
        if "lens" in panes:
            self._lens.want((context, target), partial(closeups.lens_at, model, context, target), self._patience)
            view.lens = self._lens.value
            view.lens_is_stale = not self._lens.fresh
        if "turns" in panes and view.turns:
            view.all_weights = self._weights.want(context, partial(closeups.weights_at, model, context), self._patience)
        block = view.position // BLOCK
        text = closeups.context_at(view.run, min((block + 2) * BLOCK, len(view.tokens) - 1))
        wanted = (text, tuple(sorted({*choices.rows, choices.head})), max((block - 1) * BLOCK, 1))
        self._attention.want(wanted, partial(closeups.attention_rows, model, *wanted), self._patience)
        view.attention = self._attention.value and self._attention.value.valid_for(text)
        if "each" in panes and choices.rows:
            view.without_each = self._answers_without(view.run.experiment, choices.rows)
        else:
            self._each.stop()
        if "map" in panes:
            view.head_values = self._head_values(model, view, target)
        else:
            self._effects.stop()

    def _answers_without(self, base: Experiment, heads: list[Head]) -> list[tuple[Head | None, Answer]] | None:
        experiments = each_head_off(base, heads)
        answers = self._each.want(tuple(experiments), partial(answer_together, experiments), 4 * self._patience)
        return None if answers is None else list(zip([None, *heads], answers, strict=True))

    def _head_values(self, model: TransformerModel, view: View, target: Target) -> Floats | None:
        kind = view.choices.map
        if kind in ("induction", "previous"):
            self._effects.stop()
            patterns = self._patterns.want("patterns", partial(pattern_scores, model), self._patience)
            return patterns[kind] if patterns else None
        self._patterns.stop()
        context = closeups.context_at(view.run, view.position)
        by_mean = view.run.experiment.ablate == "mean"
        if kind == "share":
            sharing = partial(closeups.shares_at, model, context, view.focus)
            return self._effects.want((kind, context, view.focus), sharing, self._patience)
        if kind == "ablation" and sweep_products(model, view.position) > LONG_WORK and context != self._allowed_sweep:
            self._effects.stop()
            view.map_awaits_start = True
            return None
        direct = partial(closeups.direct_at, model, context, target)
        start = direct if kind == "direct" else partial(_changes, model, context, target, by_mean)
        values = self._effects.want((kind, context, target, by_mean), start, self._patience)
        return self._effects.progress if values is None and kind == "ablation" else values
