"""Phrases that the app, the commands and the exports all use."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ..engine.edits.kinds import Edit, Hide, Patch, Steer
from ..engine.generation.experiment import Experiment
from ..engine.generation.run import Run
from ..engine.models.characters import CharacterModel
from ..engine.models.corpus import Corpus
from ..engine.models.folder import Recipe
from ..engine.models.model import Model
from ..engine.sampling.chain import SamplingState, active_stages
from ..engine.sampling.settings import Sampler
from ..engine.training.history import Exam, History
from ..engine.transformer.config import Head
from ..engine.transformer.sites import positions_name
from ..engine.transformer.weights import count_parameters
from .text import clip, counted, percent, quoted, token_text

if TYPE_CHECKING:
    from ..engine.analysis.diffing import Diff
    from ..engine.generation.tree import Chance, Tree


def how_it_stopped(run: Run) -> str:
    model = run.experiment.model
    return {
        "end": "ended by itself" if model.heads else "no word follows",
        "limit": f"cut at {counted(len(run.steps), model.unit)}",
        "context": f"the window of {model.context:,} is full",
        None: "stopped",
    }[run.stop]


def unlearnt_remark(run: Run) -> str:
    """A small model answers any question with confidence, so say when it was never taught this one."""
    model = run.experiment.model
    if not isinstance(model, CharacterModel) or not model.corpus.pairs:
        return ""
    if model.corpus.question_meant(run.experiment.prompt) in model.corpus.replies:
        return ""
    source = next((question for question, replies in model.corpus.replies.items() if run.text in replies), None)
    answer = "The answer is made up." if source is None else f"This is its answer to {quoted(source)}."
    return f"It never learnt this question. {answer}"


def chain_text(sampler: Sampler) -> str:
    return " → ".join([*active_stages(sampler, SamplingState()), "draw"]).replace("greedy → draw", "greedy")


def remarks_on(model: Model, fingerprint: str | None = None) -> list[str]:
    """`fingerprint` is the one that the model had when an experiment was saved."""
    changed = [f"The files of {model.name} have changed since this experiment was saved, so its result may differ."]
    return [*model.remarks, *(changed if fingerprint and fingerprint != model.fingerprint else [])]


def edit_phrase(edit: Edit, layers: int) -> str:
    if isinstance(edit, Patch):
        return f"{edit.site} patched"
    if isinstance(edit, Steer):
        return f"L{layers // 2 if edit.layer is None else edit.layer} steered by {edit.strength:g}"
    if isinstance(edit, Hide):
        span = edit.span if isinstance(edit.span, str) else positions_name(edit.span)
        span = {"question": "the question", "system": "the system prompt"}.get(span, span)
        return f"{span} hidden" + ("" if edit.after is None else f" after {edit.after}")
    return f"{edit} off"


def edits_of(experiment: Experiment) -> list[str]:
    """Each edit in a few words, whole heads aside: those have their switches."""
    return [edit_phrase(edit, experiment.model.layers) for edit in experiment.edit_list if not isinstance(edit, Head)]


def shape_of(model: Model) -> str:
    if not model.heads:
        return f"{counted(model.vocabulary, 'word')}, {counted(model.parameters, 'pair')}"
    return f"{counted(model.layers, 'layer')} × {counted(model.heads_per_layer, 'head')}"


def plan_summary(recipe: Recipe, corpus: Corpus) -> str:
    weights = count_parameters(recipe.config(corpus))
    more = ", and more while answers are wrong" if recipe.rounds > 1 else ""
    return f"{weights:,} weights, a window of {recipe.context}; {recipe.steps:,} steps{more}."


def exam_result(exam: Exam, history: History) -> str:
    if exam.held_out is None:
        return f"loss {exam.loss:.2f}, {exam.correct} of {history.questions} right"
    return f"loss {exam.loss:.2f}, held out {exam.held_out:.2f} (character pairs: {history.baseline:.2f})"


def worked_figure(value: float | None) -> str:
    """One number of the sampler's arithmetic."""
    if value is None:
        return "cut"
    return f"{value:.3f}" if 0.0005 <= abs(value) < 100 and value != int(value) else f"{value:.3g}"


def pushed_tokens(model: Model, pushes: Sequence[tuple[int, float]]) -> str:
    return "  ".join(f"{clip(token_text(model.label(token)), 12)} {push:+.1f}" for token, push in pushes)


def part_title(name: str) -> str:
    """Of a part of a token's path."""
    return name.replace(".attn", " attention").replace(".mlp", " feed-forward").replace(".stream", " edit")


def leads_from(layers: Sequence[str], ranks: Iterable[float]) -> str:
    """The layer from which on a token is the likeliest, or "" if it does not end so."""
    behind = [index for index, rank in enumerate(ranks) if rank > 1]
    first = behind[-1] + 1 if behind else 0
    return layers[first] if first < len(layers) else ""


def held_back_remark(run: Run) -> str:
    """A penalty sees the end token in every earlier turn."""
    if (step := run.held_back_at) is None:
        return ""
    return f"A penalty held back the end of the turn at step {step}. Let it see only the answer."


def chance_text(chance: "Chance") -> str:
    least, most = (f"{each:.0%}" for each in chance)
    return least if least == most else f"{least[:-1]}-{most}"


def outcome_of(model: Model, tree: "Tree", is_brief: bool = False) -> str:
    if tree.contains is None:
        return ""
    whole = f"The chance of {quoted(tree.contains)} is {chance_text(tree.chances[()])}"
    if not (node := tree.decisive):
        return f"{whole}."
    before, after = (chance_text(tree.chances[ids]) for ids in (node.ids[:-1], node.ids))
    token = quoted(model.label(node.ids[-1]))
    place = f"{token} at step {len(node.ids) - 1}"
    if is_brief:
        return f"{whole}; after {place}, {after}."
    return f"{whole}. Drawing {place} takes it from {before} to {after}."


def diff_summary(diff: "Diff") -> str:
    agreement = f"they have the same likeliest token at {percent(diff.same_top)} of {len(diff.kl):,} steps"
    perplexities = f"{diff.perplexity:,.2f} against {diff.perplexity_other:,.2f}"
    return f"Mean KL {diff.mean_kl:.4f} nats; {agreement}. Perplexity {perplexities}."
