"""The Sampler screen's keys and layout."""

from collections.abc import Callable, Sequence
from functools import partial

from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.generation.loops import find_loop
from ...engine.generation.run import Step
from ...engine.sampling.bench import parse_scores
from ...engine.sampling.chain import SamplingState, sample
from ...engine.sampling.settings import Sampler, parse_sampler
from ...engine.studies.grid import USUAL_SETTINGS, grid
from ...engine.work import at_once
from ..dialogs.editor import Editor
from ..drawing.frames import Pane
from ..drawing.rows import Row, Span, beside, clamp
from ..knobs import LINES, KnobPage
from ..page import Footer, is_roomy
from ..state.desk import Desk, Lookup
from ..state.session import Session, patience_with
from ..text import token_text, visible
from .grid import Answers, Cell, answering, grid_pane
from .panes import Bench, Curves, curve_pane, curves_of, presets_pane, shown_ids, stages_pane, tally_pane

OPENING_LOGITS = "coffee 2.0, tea 1.0, water 0.1"
MOST_SETTINGS = 12


class SamplerPage(KnobPage):
    name = "Sampler"

    def __init__(
        self, desk: Desk, session: Session, lab_step: Callable[[], Step], open_in_lab: Callable[[Experiment], object]
    ) -> None:
        super().__init__(desk, session)
        self._lab_step, self._open_in_lab = lab_step, open_in_lab
        self.focus, self.draws, self.follows_lab = "knobs", 10, False
        self.set_logits(OPENING_LOGITS)
        self._bench: tuple[object, Bench] | None = None
        self._experiments: tuple[object, list[list[Experiment]]] | None = None
        self._settings, self._cell = USUAL_SETTINGS, (0, 0)
        self._curves, self._answers = Lookup[Curves](desk, "curves"), Lookup[Answers](desk, "page")

    def set_logits(self, text: str) -> None:
        self._scores, self._typed, self.follows_lab = parse_scores(text), text, False

    def bench(self) -> Bench:
        experiment, step = self.session.experiment, None
        if self.follows_lab:
            try:
                step = self._lab_step()
            except LabError:
                self.follows_lab = self.session.writing
        key = (step or self._scores, experiment.sampler, experiment.seed, self.draws)
        if self._bench is None or self._bench[0] != key:
            state = step.sampling_state if step else SamplingState(experiment.seed)
            trace = sample(step.logits if step else self._scores.logits, experiment.sampler, state)
            ids = shown_ids(trace.logits)
            names = [token_text(step.model.label(i)) if step else visible(self._scores.labels[i]) for i in ids]
            source = "the Lab's step" if step else "typed"
            self._bench = key, Bench(trace, experiment.sampler, state, self.draws, ids, names, source)
        return self._bench[1]

    def _grid(self) -> tuple[list[list[Experiment]], Answers]:
        wanted = self.session.experiment, self._settings
        if self._experiments is None or self._experiments[0] != wanted:  # each one tokenises the prompt
            self._experiments = wanted, grid(*wanted)
        experiments, patience = self._experiments[1], patience_with(self.session.model)
        answers = self._answers.want(tuple(map(tuple, experiments)), partial(answering, experiments), patience)
        return experiments, answers or self._answers.progress or {}

    def answers(self) -> Answers:
        return self._grid()[1]

    def _grid_pane(self, width: int, height: int) -> Pane:
        experiments, answers = self._grid()
        if self._answers.error:
            return Pane("Settings by seeds", [[Span(self._answers.error, "bad")]])
        return grid_pane(experiments, answers, self._cell, self._click_cell, width, height)

    def _curve_pane(self, bench: Bench, width: int, height: int) -> Pane:
        logits = bench.trace.logits
        key = (logits.tobytes(), width)
        curves = self._curves.want(
            key, partial(at_once, partial(curves_of, logits, bench.ids, width)), 0.02 * (len(logits) < 1000)
        )
        return curve_pane(bench, curves, width, height)

    def draw(self, width: int, height: int) -> list[Row]:
        roomy = is_roomy(width, height)
        if self.focus == "grid":
            below = 12 * roomy
            rows = self.frame("grid", self._grid_pane, width, height - below)
            presets = partial(presets_pane, self.session.experiment.sampler)
            return rows + (self.frame("presets", presets, width, below) if below else [])
        self._answers.stop()
        bench, side = self.bench(), 48 if roomy else 28
        top, presets_high = 13 if roomy else clamp(len(bench.stages) + 4, 6, height - 8), 12 * (roomy and height >= 40)
        left = self.frame("stages", partial(stages_pane, bench), width - side, top)
        left += self.frame("curve", partial(self._curve_pane, bench), width - side, height - top - presets_high)
        if presets_high:
            left += self.frame("presets", partial(presets_pane, bench.sampler), width - side, presets_high)
        knobs = len(LINES) + 2 if roomy else max(height - 12, 5)
        right = self.frame("knobs", self.knobs_pane, side, knobs)
        return beside(left, right + self.frame("tally", partial(tally_pane, bench), side, height - knobs))

    def stops(self) -> Sequence[str]:
        return ("knobs", "grid")

    def footer(self) -> Footer:
        if self.focus == "grid":
            moves = {"across,down": "move", "enter": "open in the Lab", "grid": "bench", "again": "seeds"}
            return moves | {"example 1": "prompt", "add_setting": "add row", "drop_setting": "remove row"}
        source = "typed" if self.follows_lab else "Lab's step"
        first = {"edit": "logits", "draws": "draw", "across,down": "knobs", "grid": "grid", "take": source}
        return first | {"presets": "presets", "turn order": "order", "again": "new seed", "screen": "screens"}

    def table(self) -> list[dict[str, object]]:
        if self.focus == "grid":
            return [
                {"setting": str(a.experiment.sampler), "seed": a.experiment.seed, "text": a.text}
                | {"looped": find_loop(a.ids) is not None}
                for a in self.answers().values()
            ]
        bench = self.bench()
        names = (
            dict(zip(bench.ids, bench.names, strict=True)) if self.follows_lab else dict(enumerate(self._scores.labels))
        )
        return [
            {"token": name, "logit": float(bench.trace.logits[i])}
            | {stage: float(p[i]) for stage, p in bench.stages.items()}
            | {"draws": int(bench.counts[i])}
            for i, name in names.items()
        ]

    def leave(self) -> None:
        self._answers.stop()
        self._curves.stop()

    def forget_model(self) -> None:
        self._answers.clear()
        self._bench = self._experiments = None

    def _move_cell(self, rows: int, columns: int) -> None:
        self._cell = clamp(self._cell[0] + rows, 0, len(self._settings) - 1), clamp(self._cell[1] + columns, 0, 2)

    def _click_cell(self, cell: Cell) -> None:
        if cell == self._cell:
            self.do_enter()
        self._cell = cell

    def do_across(self, direction: str) -> None:
        if self.focus == "grid":
            self._move_cell(0, int(direction))
        else:
            self.turn_knob(direction)

    def do_down(self, direction: str) -> None:
        if self.focus == "grid":
            self._move_cell(int(direction), 0)
        else:
            self.choose_knob(int(direction))

    def do_enter(self) -> None:
        if self.focus == "grid":
            self._open_in_lab(self._grid()[0][self._cell[0]][self._cell[1]])
        else:
            self.type_knob()

    def do_space(self) -> None:
        if self.focus == "knobs":
            self.reset_knob()

    def do_back(self) -> None:
        self.focus = "knobs"

    def do_grid(self) -> None:
        self.do_focus("1")

    def do_edit(self) -> None:
        self.focus = "knobs"
        self.desk.open(
            Editor("Logits", self._typed, self.set_logits, "Numbers apart by commas, with labels if you like.")
        )

    def do_take(self) -> None:
        self.focus, self.follows_lab = "knobs", not self.follows_lab

    def do_draws(self, count: str) -> None:
        """The same count again draws afresh."""
        if self.draws == int(count) and self.focus == "knobs":
            self.do_again()
        self.focus, self.draws = "knobs", int(count)

    def do_add_setting(self) -> None:
        def accept(text: str) -> None:
            self._settings += (parse_sampler(text, Sampler()),)
            self.focus, self._cell = "grid", (len(self._settings) - 1, 0)

        if len(self._settings) >= MOST_SETTINGS:
            raise LabError(f"The grid holds {MOST_SETTINGS} rows. x removes one.")
        advice = "A preset's name, or knobs such as: temperature 1.5, min-p 0.1"
        self.desk.open(Editor("A new row", str(self.session.experiment.sampler), accept, advice))

    def do_drop_setting(self) -> None:
        if self.focus == "grid" and len(self._settings) > 1:
            self._settings = tuple(s for at, s in enumerate(self._settings) if at != self._cell[0])
            self._move_cell(0, 0)
