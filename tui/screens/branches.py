"""The Branches screen: all that the model is likely to say."""

from collections.abc import Iterable, Sequence

from textual.containers import Container
from textual.widget import Widget

from ...engine.errors import LabError
from ...engine.generation.growing import DEPTH, FLOOR, parse_floor
from ...engine.generation.tree import Node
from ..bindings import screen_bindings
from ..drawing.rows import clamp
from ..modals.form import Field, Form
from ..reports.report import Report
from ..state.workbench import Workbench
from ..widgets.branches.forks import Forks
from ..widgets.branches.tree import TreePane
from ..widgets.knobs import Knobs
from .experiment_tab import ExperimentTab

HINTS = {
    "enter": "open",
    "space": "deepen",
    "/": "look for",
    "t T": "heat",
    "+ -": "more/fewer",
    "e": "prompt",
    "f": "limits",
    "j": "what decides",
    "n": "example",
    "u": "undo",
    "E": "export",
}
FLOORS = (0.000001, 0.00001, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


class BranchesScreen(ExperimentTab):
    BINDINGS = screen_bindings("Branches", HINTS)
    ABOUT = (
        "The Lab shows one answer. Here is every answer that is likely enough, with its exact probability under the "
        "present sampler and edits."
    )

    def __init__(self, workbench: Workbench) -> None:
        branches, session = workbench.branches, workbench.session
        self.branches = branches
        self._tree = TreePane(branches)
        super().__init__(workbench, self._tree, Forks(branches), Knobs(session))

    def body(self) -> Iterable[Widget]:
        return self._tree, Container(self.panes["knobs"], self.panes["along"], id="below")

    def stops(self) -> Sequence[str]:
        return "tree", "along", "knobs"

    def arrangement(self, height: int) -> dict[str, bool]:
        return {"in-knobs": self.chosen == "knobs"}

    def update_state(self) -> None:
        self.branches.update()

    def leave(self) -> None:
        self.branches.leave()

    def main_report(self) -> Report | None:
        if not self.branches.is_finished:
            raise LabError("The tree is not finished yet.")
        return super().main_report()

    def _node(self) -> Node:
        if not self.branches.node:
            raise LabError("There is no branch yet.")
        return self.branches.node

    def action_down(self, by: int) -> None:
        self._tree.action_down(by)

    def action_across(self, by: int) -> None:
        if path := self.branches.path:
            self.branches.choose(self.branches.line, clamp(len(self._node().ids) - 1 + by, 0, len(path) - 1))

    def action_enter(self) -> None:
        """The whole line is forced, and the Lab writes on from its end."""
        node = self._node()
        experiment = self.session.experiment
        ids = self.branches.path[-1].ids
        limit = experiment.max_tokens if len(ids) <= experiment.limit else len(ids)
        self.workbench.open_in_lab(experiment.having(forced=tuple(enumerate(ids)), max_tokens=limit))
        self.workbench.lab.place_cursor(len(node.ids) - 1)

    def action_space(self) -> None:
        node = self._node()
        if node.stop in ("end", "context"):
            raise LabError("The answer ends here, so there is nothing further.")
        self.branches.choose(self.branches.line, len(node.ids) - 1)
        self.session.inquire(deepened=(*self.session.inquiry.deepened, ",".join(map(str, node.ids))))

    def action_jump(self) -> None:
        tree = self.branches.tree
        if not (tree and tree.decisive):
            raise LabError("No branch holds that text." if tree and tree.contains else "Press / to name a text first.")
        self.branches.choose_node(tree.decisive)

    def action_look_for(self) -> None:
        advice = "Each branch then shows its chance of holding this text, in any letter case. An empty box ends that."
        self.app.ask(
            "Look for", self.session.inquiry.contains, lambda text: self.session.inquire(contains=text), advice
        )

    def action_floor(self, by: int) -> None:
        floor = self.branches.limits.floor
        further = [each for each in FLOORS if (each - floor) * by > 0]
        if not further:
            raise LabError("The floor can go no further that way.")
        self.session.inquire(floor=min(further, key=lambda each: abs(each - floor)))

    def action_limits(self) -> None:
        def accept(depth: str, floor: str) -> None:
            self.session.inquire(depth=int(DEPTH.parse(depth)), floor=float(parse_floor(floor)), deepened=())

        limits = self.branches.limits
        fields = [
            Field("depth", str(limits.depth), f"{DEPTH.meaning.capitalize()}."),
            Field("floor", f"{limits.floor:g}", f"{FLOOR.meaning.capitalize()}, such as 0.001 or 0.1%."),
        ]
        self.app.push_screen(Form("How far the tree grows", fields, accept))

    def action_stop(self) -> None:
        if self.branches.is_finished:
            self.app.say("The tree is finished. Space deepens a branch, and + lowers the floor.")
        self.branches.is_stopped = self.branches.is_working

    def action_back(self) -> None:
        if self.chosen == self.main and self.branches.is_working:
            self.branches.is_stopped = True
        self.chosen = self.main
