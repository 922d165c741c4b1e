"""The Sampler screen: a bench for the last step of a model."""

from collections.abc import Iterable, Sequence

from textual.containers import Container
from textual.widget import Widget

from ...engine.errors import LabError
from ...engine.sampling.settings import Sampler, parse_sampler
from ..bindings import screen_bindings
from ..reports.report import Report
from ..state.workbench import Workbench
from ..widgets.knobs import Knobs
from ..widgets.presets import Presets
from ..widgets.sampler.curve import TemperatureCurve
from ..widgets.sampler.grid import Grid
from ..widgets.sampler.stages import Stages
from ..widgets.sampler.tally import Tally
from ..widgets.sampler.working import Working
from .sampling_tab import SamplingTab

MOST_SETTINGS = 12
LEAST_CURVE = 11  # rows, with the border of the pane above
LOGITS_ADVICE = (
    "Logits separated by commas, with labels if you like. Or odds: tea 70%, water 30%; probabilities: 0.7, 0.3"
)
HINTS = {
    "e": "logits",
    "1 2 3 4": "draw",
    "w": "working",
    "g": "grid",
    "l": "Lab's step",
    "left right": "turn",
    "up down": "choose",
    "y": "presets",
    "o": "order",
    "r": "new seed",
    "tab": "next pane",
    "E": "export",
    "[ ]": "screens",
}


class BenchKnobs(Knobs, inherit_bindings=False):
    """On this screen the arrows turn the knobs from any pane, so the screen has their keys."""


class SamplerScreen(SamplingTab):
    BINDINGS = screen_bindings("Sampler", HINTS)
    ABOUT = (
        "A model's last step turns scores (logits) into probabilities and draws one token. Here you choose the "
        "scores, and follow them through each stage."
    )

    def __init__(self, workbench: Workbench) -> None:
        bench = self.bench = workbench.bench
        self._grid = Grid(bench)
        panes = Stages(bench), TemperatureCurve(bench), Tally(bench), Working(bench), self._grid
        presets = (Presets(name, workbench.session) for name in ("presets", "grid-presets"))
        super().__init__(workbench, BenchKnobs(workbench.session), *panes, *presets)

    def body(self) -> Iterable[Widget]:
        yield Container(*(self.panes[name] for name in ("tally", "knobs", "presets")), id="side")
        yield from (self.panes[name] for name in ("stages", "working", "curve", "grid", "grid-presets"))

    def stops(self) -> Sequence[str]:
        if not self.bench.shows_working:
            return "knobs", "stages", "curve", "tally", "grid"
        return "knobs", "working", *([] if self.has_class("no-curve") else ["curve"]), "tally", "grid"

    def arrangement(self, height: int) -> dict[str, bool]:
        lacks_room = self.bench.shows_working and height - self.panes["working"].wanted_height(0) < LEAST_CURVE
        return {
            "in-grid": self.chosen == "grid",
            "no-curve": lacks_room,
            "shows-working": self.bench.shows_working,
            "high": height >= 44,
        }

    def update_state(self) -> None:
        if self.chosen == "grid":
            self.bench.update_grid()
        else:
            self.bench.update_passage()
            self.bench.update_curves()

    def leave(self) -> None:
        self.bench.leave()

    def main_report(self) -> Report | None:
        return self.panes["working" if self.bench.shows_working else "stages"].report()

    def choose(self, pane: str) -> None:
        self.bench.shows_working = pane == "working"
        super().choose(pane)

    def action_working(self) -> None:
        self._leave_grid()
        self.bench.shows_working = not self.bench.shows_working

    def action_across(self, by: int) -> None:
        self.knobs.action_across(by)

    def action_down(self, by: int) -> None:
        self.chosen = self.main
        self.knobs.action_down(by)

    def action_enter(self) -> None:
        self.knobs.action_enter()

    def action_space(self) -> None:
        if self.chosen != "grid":
            self.knobs.action_space()

    def action_grid(self) -> None:
        self.chosen = self.main if self.chosen == "grid" else "grid"

    def _leave_grid(self) -> None:
        if self.chosen == "grid":
            self.chosen = self.main

    def action_edit(self) -> None:
        self._leave_grid()
        self.app.ask("Logits", self.bench.typed, self.bench.set_logits, LOGITS_ADVICE)

    def action_take(self) -> None:
        self._leave_grid()
        self.bench.follows_lab = not self.bench.follows_lab

    def action_draws(self, count: int) -> None:
        """The same count again draws afresh."""
        if self.bench.draws == count and self.chosen != "grid":
            self.action_again()
        self._leave_grid()
        self.bench.draws = count

    def action_add_setting(self) -> None:
        def accept(text: str) -> None:
            self.bench.settings += (parse_sampler(text, Sampler()),)
            self.chosen = "grid"
            self._grid.cell = (len(self.bench.settings) - 1, 0)

        if len(self.bench.settings) >= MOST_SETTINGS:
            raise LabError(f"The grid holds {MOST_SETTINGS} rows. x removes one.")
        advice = "A preset's name, or knobs such as: temperature 1.5, min-p 0.1"
        self.app.ask("A new row", str(self.session.experiment.sampler), accept, advice)

    def action_drop_setting(self) -> None:
        settings, row = self.bench.settings, self._grid.cell[0]
        if self.chosen != "grid" or len(settings) == 1:
            raise LabError("x removes one of several rows of the grid, which g shows.")
        self.bench.settings = settings[:row] + settings[row + 1 :]
        self._grid.action_down(0)
