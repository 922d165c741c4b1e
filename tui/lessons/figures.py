"""The live figures that a lesson can quote as {name}, and make claims about."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...engine.analysis.closeups import strongest_heads
from ...engine.analysis.token_path import Component
from ...engine.analysis.trace_map import TraceMap
from ...engine.generation.batch import Answer
from ...engine.generation.loops import find_loop
from ...engine.generation.run import Step
from ...engine.generation.tree import Tree
from ...engine.models.focus import share
from ...engine.studies.answering import confidence
from ...engine.studies.table import verdicts
from ...engine.training.history import Exam, History
from ..state.inside import Inside
from ..state.lab_view import View
from ..state.workbench import Workbench
from ..text import clip, percent, quoted


@dataclass(frozen=True)
class Figure:
    meaning: str
    of: Callable[[Workbench], Any]
    shown: Callable[[Any], str] = str


def _bench_p(place: int) -> Callable[[Workbench], float]:
    return lambda w: float((bench := w.bench.update_passage()).trace.p_final[bench.ids[place]])


def _kept(workbench: Workbench) -> int:
    return int((workbench.bench.update_passage().trace.p_final > 0).sum())


def _share(view: View) -> float:
    row = view.weights(view.choices.head, view.position)
    return 0 if row is None else float(share(row, view.focus))


def _strongest(workbench: Workbench) -> tuple[str, float]:
    values = workbench.lab.update().head_values
    heads = [] if values is None else strongest_heads(values, 1)
    return (str(heads[0]), float(values[heads[0]])) if heads and values is not None else ("", 0)


def _step(workbench: Workbench) -> Step:
    step = workbench.lab.update().step
    assert step
    return step


def _history(workbench: Workbench) -> History:
    workbench.trainings.update()
    assert workbench.trainings.shown
    return workbench.trainings.shown.history


def _exam(workbench: Workbench) -> Exam:
    step = workbench.session.checkpoint_away(0)
    return next(exam for exam in _history(workbench).exams if exam.step == step)


def _inside(workbench: Workbench) -> Inside:
    workbench.inside.update()
    assert workbench.inside.path and not workbench.inside.is_stale
    return workbench.inside


def _at_key(workbench: Workbench, figures: str) -> float:
    inside = _inside(workbench)
    return float(getattr(inside.working, figures)[inside.chosen_key])


def _key_token(workbench: Workbench) -> str:
    view = workbench.lab.update()
    return view.label(_inside(workbench).chosen_key)


def _part(workbench: Workbench) -> Component:
    inside = _inside(workbench)
    assert inside.path
    return inside.path.parts[-1] if inside.kind == "logits" else inside.path.part(inside.stage.name)


def _looked_at(view: View) -> str:
    target = view.looks_at(view.choices.head, view.position)
    assert target
    return view.label(target[0])


def _table(workbench: Workbench) -> Any:
    workbench.studies.update()
    return workbench.studies.result()


def _is_known(workbench: Workbench) -> int:
    run = workbench.session.run
    return int(verdicts(Answer(run.experiment, run.ids))["correct"])


def _charted(workbench: Workbench, row: int) -> Any:
    table = _table(workbench)
    return table.rows[row][table.chart[0]]


def _traced(workbench: Workbench) -> tuple[TraceMap, tuple[int, int]]:
    shown = workbench.tracing.shown()
    assert shown
    return shown, workbench.tracing.cell()


def _tree(workbench: Workbench) -> Tree:
    assert workbench.branches.tree
    return workbench.branches.tree


def _tips(workbench: Workbench) -> int:
    return sum(not _tree(workbench).children[node.ids] for node in _tree(workbench).nodes)


def _decisive(workbench: Workbench) -> str:
    node = _tree(workbench).decisive
    assert node
    return workbench.session.model.label(node.ids[-1])


def _lead(view: View) -> float:
    assert view.pin and view.step
    return float(view.pin.measure(view.step.logits))


def _divergence(view: View) -> float:
    assert view.intact
    return view.intact.divergence


def _quoted(text: str) -> str:
    return f"'{clip(text, 40)}'"


TWO_PLACES = "{:.2f}".format
FIGURES = {
    "temperature": Figure("the sampler's", lambda w: w.session.experiment.sampler.temperature, "{:g}".format),
    "seed": Figure("the experiment's", lambda w: w.session.experiment.seed),
    "answer": Figure("the Lab's text", lambda w: w.session.run.text.strip(), _quoted),
    "loops": Figure("1 if that text loops, else 0", lambda w: int(find_loop(w.session.run.ids) is not None)),
    "known": Figure("1 if that text is a trained answer to the question, else 0", _is_known),
    "confidence": Figure("the geometric mean of its probabilities", lambda w: confidence(w.session.run), percent),
    "token": Figure("the token at the cursor", lambda w: w.session.model.label(_step(w).id), quoted),
    "id": Figure("its id", lambda w: _step(w).id),
    "logit": Figure("its logit", lambda w: float(_step(w).logits[_step(w).id]), TWO_PLACES),
    "p": Figure("its probability from the model", lambda w: _step(w).odds.p_model, percent),
    "final": Figure("its probability in the draw", lambda w: _step(w).p_final, percent),
    "u": Figure("that step's random number", lambda w: _step(w).trace.u, TWO_PLACES),
    "head": Figure("the chosen head", lambda w: str(w.lab.choices.head)),
    "share": Figure("its share on the question at the cursor", lambda w: _share(w.lab.update()), "{:.0%}".format),
    "target": Figure("the token that it looks at most there", lambda w: _looked_at(w.lab.update()), quoted),
    "key": Figure("on the Inside screen, the token of the chosen key", _key_token, quoted),
    "product": Figure("that key times the query", lambda w: _at_key(w, "products"), TWO_PLACES),
    "score": Figure("that product, scaled", lambda w: _at_key(w, "scores"), TWO_PLACES),
    "weight": Figure("the weight that it leads to", lambda w: _at_key(w, "weights"), percent),
    "says": Figure("the likeliest token after the stage", lambda w: w.session.model.label(_part(w).says[0][0]), quoted),
    "push": Figure("that stage's push on the token at the cursor", lambda w: _part(w).push, "{:+.2f}".format),
    "lead": Figure("the pinned target's measure at the cursor", lambda w: _lead(w.lab.update()), "{:+.2f}".format),
    "divergence": Figure("its KL divergence from the intact model", lambda w: _divergence(w.lab.update()), TWO_PLACES),
    "clean": Figure("on the Trace screen, the clean measure", lambda w: _traced(w)[0].clean, "{:+.2f}".format),
    "corrupt": Figure("the corrupt one", lambda w: _traced(w)[0].corrupt, "{:+.2f}".format),
    "cell": Figure("the chosen cell's site", lambda w: str(_traced(w)[0].site_at(*_traced(w)[1]))),
    "effect": Figure("its effect", lambda w: float(_traced(w)[0].effect[_traced(w)[1]]), "{:.0%}".format),
    "branches": Figure("on the Branches screen, the tree's tips", _tips),
    "covered": Figure("their probability together", lambda w: _tree(w).covered, percent),
    "chance": Figure("the least chance of the text sought", lambda w: _tree(w).chances[()].least, "{:.0%}".format),
    "decisive": Figure("the token that decides it", _decisive, quoted),
    "strongest": Figure("the strongest head on the map", lambda w: _strongest(w)[0]),
    "strength": Figure("its figure", lambda w: _strongest(w)[1], TWO_PLACES),
    **{f"p{n}": Figure(f"the final probability of the bench's token {n}", _bench_p(n - 1), percent) for n in (1, 2, 3)},
    "kept": Figure("how many tokens survive on the bench", _kept),
    "drawn1": Figure(
        "the share of the draws that the bench's token 1 won",
        lambda w: int((bench := w.bench.update_passage()).counts[bench.ids[0]]) / bench.draws,
        percent,
    ),
    "gap": Figure("the tally's largest gap, in points", lambda w: 100 * w.bench.update_passage().gap, TWO_PLACES),
    "finding": Figure("the study's finding", lambda w: _table(w).finding),
    "first": Figure("the study's charted figure in its first row", lambda w: _charted(w, 0), "{:.2g}".format),
    "last": Figure("the same in its last row", lambda w: _charted(w, -1), "{:.2g}".format),
    "step": Figure("the checkpoint's step", lambda w: _exam(w).step),
    "loss": Figure("its loss", lambda w: _exam(w).loss, TWO_PLACES),
    "right": Figure("its count of right answers", lambda w: _exam(w).correct),
    "baseline": Figure("the loss of character pairs", lambda w: _history(w).baseline, TWO_PLACES),
}  # fmt: skip


def measure(name: str, workbench: Workbench) -> Any:
    """None where the figure makes no sense, as a head's share does for a bigram model."""
    try:
        return FIGURES[name].of(workbench)
    except (AssertionError, AttributeError, LookupError, StopIteration, ValueError):
        return None
