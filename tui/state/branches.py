"""The Branches screen's tree, and the chosen node."""

import time
from collections.abc import Generator
from functools import partial

from ...engine.arrays import Tokens
from ...engine.generation.expanding import Expander
from ...engine.generation.experiment import Experiment
from ...engine.generation.growing import USUAL_FLOOR, Growth, Limits, usual_depth
from ...engine.generation.tree import Branch, Node, Tree
from ...engine.models.prediction import shared_length
from .compute import FRAME_SECONDS
from .inquiry import Inquiry
from .lookup import Lookup
from .session import Session, patience_with


def limits_of(inquiry: Inquiry, experiment: Experiment) -> Limits:
    deepen = tuple(tuple(map(int, ids.split(","))) for ids in inquiry.deepened)
    return Limits(inquiry.depth or usual_depth(experiment.model), inquiry.floor or USUAL_FLOOR, deepen)


def _laid_out(tree: Tree) -> Tree:
    """Here, and not on the interface's thread."""
    _ = tree.branches, tree.covered, tree.decisive, tree.text_of, tree.p_of
    return tree


def _watching(expander: Expander, limits: Limits, contains: str | None) -> Generator[Tree | None, None, Tree]:
    """A large tree takes a while to put together, so it is shown less often."""
    growth = Growth(expander, limits, contains)
    tree = None
    due = 0.0
    for _ in growth.growing():
        if (start := time.monotonic()) >= due:
            tree = _laid_out(growth.tree())
            due = start + max(FRAME_SECONDS, 20 * (time.monotonic() - start))
        yield tree
    return _laid_out(growth.tree())


class Branches:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.tree: Tree | None = None
        self._tip: Tokens = ()  # of the chosen branch
        self._step: int | None = None
        self._found: tuple[list[Branch], int] = [], 0
        self.is_stopped = False
        self._expander: Expander | None = None
        self._asked: object = None
        self._growing = Lookup[Tree](session.frontend, "page")
        session.on_new_model.append(self._forget_model)

    @property
    def experiment(self) -> Experiment:
        """The tree is of all seeds and lengths. It leaves forced tokens out, or opening a branch would fell it."""
        return self.session.experiment.having(forced=(), seed=1, max_tokens=None)

    @property
    def limits(self) -> Limits:
        return limits_of(self.session.inquiry, self.session.experiment)

    @property
    def error(self) -> str | None:
        return self._growing.error

    @property
    def is_working(self) -> bool:
        return self._growing.is_working

    @property
    def is_finished(self) -> bool:
        return self._growing.fresh

    def update(self) -> None:
        experiment = self.experiment
        if not self._expander or self._expander.experiment != experiment:
            if self._expander and self._expander.experiment.encoded.ids != experiment.encoded.ids:
                self._tip, self._step = (), None
            self._expander = Expander(experiment)
            self.tree = None
        asked = self._expander, self.limits, self.session.inquiry.contains or None
        self.is_stopped = self.is_stopped and asked == self._asked
        self._asked = asked
        if self.is_stopped:
            self._growing.stop()
        elif tree := self._growing.want(asked, partial(_watching, *asked), 4 * patience_with(experiment.model)):
            self.tree = tree
        elif self.error:
            self.tree = None
        elif (so_far := self._growing.progress) and (not self.tree or len(so_far.nodes) >= len(self.tree.nodes)):
            self.tree = so_far

    @property
    def lines(self) -> list[Branch]:
        return self.tree.branches if self.tree else []

    @property
    def line(self) -> int:
        """The chosen branch. If the tree has changed, it is the one that is most like it."""
        if self._found[0] is not self.lines:
            likeness = [shared_length(branch.path[-1].ids, self._tip) for branch in self.lines]
            self._found = self.lines, likeness.index(max(likeness)) if likeness else 0
        return self._found[1]

    @property
    def path(self) -> list[Node]:
        return self.lines[self.line].path if self.lines else []

    @property
    def node(self) -> Node | None:
        if not self.lines:
            return None
        return self.lines[self.line].first if self._step is None else self.path[min(self._step, len(self.path) - 1)]

    def choose(self, line: int, step: int | None = None) -> None:
        """With no step, its fork."""
        self._found = (self.lines, line)
        self._tip = self.lines[line].path[-1].ids
        self._step = step

    def choose_node(self, node: Node) -> None:
        step = len(node.ids) - 1
        self.choose(
            next(line for line, branch in enumerate(self.lines) if branch.path[step : step + 1] == [node]), step
        )

    def leave(self) -> None:
        self._growing.stop()

    def _forget_model(self) -> None:
        self._growing.clear()
        self._expander = self._asked = None
        self.tree = None
