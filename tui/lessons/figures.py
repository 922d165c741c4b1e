"""The live figures that a lesson can quote as {name}, and make claims about."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...engine.analysis.attention import share
from ...engine.analysis.closeups import strongest_heads
from ...engine.generation.batch import Answer
from ...engine.generation.loops import find_loop
from ...engine.studies.answering import confidence
from ...engine.studies.table import verdicts
from ..lab.view import View
from ..screens import Screens
from ..text import clip, percent, quoted


@dataclass(frozen=True)
class Figure:
    meaning: str
    of: Callable[[Screens], Any]
    shown: Callable[[Any], str] = str


def _bench_p(place: int) -> Callable[[Screens], float]:
    return lambda s: float((bench := s.sampler.bench()).trace.p_final[bench.ids[place]])


def _share(view: View) -> float:
    row = view.weights(view.choices.head, view.position)
    return 0 if row is None else float(share(row, view.focus))


def _strongest(screens: Screens) -> tuple[str, float]:
    values = screens.lab.view(["map"]).head_values
    heads = [] if values is None else strongest_heads(values, 1)
    return (str(heads[0]), float(values[heads[0]])) if heads and values is not None else ("", 0)


def _exam(screens: Screens) -> Any:
    training = screens.train.training()
    assert training
    step = screens.session.checkpoint_away(0)
    return next(exam for exam in training.history.exams if exam.step == step)


def _table(screens: Screens) -> Any:
    return screens.studies.result()


def _is_known(screens: Screens) -> int:
    run = screens.session.run
    return int(verdicts(Answer(run.experiment, run.ids))["correct"])


def _charted(screens: Screens, row: int) -> Any:
    table = _table(screens)
    return table.rows[row][table.chart[0]]


def _quoted(text: str) -> str:
    return f"'{clip(text, 40)}'"


TWO = "{:.2f}".format
FIGURES = {
    "temperature": Figure("the sampler's", lambda s: s.session.experiment.sampler.temperature, "{:g}".format),
    "seed": Figure("the experiment's", lambda s: s.session.experiment.seed),
    "answer": Figure("the Lab's text", lambda s: s.session.run.text.strip(), _quoted),
    "loops": Figure("1 if that text loops, else 0", lambda s: int(find_loop(s.session.run.ids) is not None)),
    "known": Figure("1 if that text is a trained answer to the question, else 0", _is_known),
    "confidence": Figure("the geometric mean of its probabilities", lambda s: confidence(s.session.run), percent),
    "token": Figure("the token at the cursor", lambda s: s.session.model.label(s.lab.step().id), quoted),
    "p": Figure("its probability from the model", lambda s: s.lab.step().odds.p_model, percent),
    "final": Figure("its probability in the draw", lambda s: s.lab.step().p_final, percent),
    "u": Figure("that step's random number", lambda s: s.lab.step().trace.u, TWO),
    "head": Figure("the chosen head", lambda s: str(s.lab.choices.head)),
    "share": Figure("its share on the question at the cursor", lambda s: _share(s.lab.view()), "{:.0%}".format),
    "strongest": Figure("the strongest head on the map", lambda s: _strongest(s)[0]),
    "strength": Figure("its figure", lambda s: _strongest(s)[1], TWO),
    **{f"p{n}": Figure(f"the final probability of the bench's token {n}", _bench_p(n - 1), percent) for n in (1, 2, 3)},
    "kept": Figure("how many tokens survive on the bench", lambda s: int((s.sampler.bench().trace.p_final > 0).sum())),
    "drawn1": Figure(
        "the share of the draws that the bench's token 1 won",
        lambda s: int((bench := s.sampler.bench()).counts[bench.ids[0]]) / bench.draws,
        percent,
    ),
    "gap": Figure("the tally's largest gap, in points", lambda s: 100 * s.sampler.bench().gap, TWO),
    "finding": Figure("the study's finding", lambda s: _table(s).finding),
    "first": Figure("the study's charted figure in its first row", lambda s: _charted(s, 0), "{:.2g}".format),
    "last": Figure("the same in its last row", lambda s: _charted(s, -1), "{:.2g}".format),
    "step": Figure("the checkpoint's step", lambda s: _exam(s).step),
    "loss": Figure("its loss", lambda s: _exam(s).loss, TWO),
    "right": Figure("its count of right answers", lambda s: _exam(s).correct),
    "baseline": Figure("the loss of character pairs", lambda s: s.train.training().history.baseline, TWO),  # type: ignore[union-attr]
}  # fmt: skip


def measure(name: str, screens: Screens) -> Any:
    """None where the figure makes no sense, as a head's share does for a bigram model."""
    try:
        return FIGURES[name].of(screens)
    except (AssertionError, AttributeError, IndexError, StopIteration, ValueError):
        return None
