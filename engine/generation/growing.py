"""Growing the tree of answers, the likeliest branches first."""

import heapq
import math
from collections import defaultdict
from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..arrays import Tokens
from ..errors import LabError
from ..models.model import Model
from ..sampling.settings import Knob
from ..work import finish, reporting
from .expanding import Expander
from .experiment import Experiment
from .tree import Node, Tree

DEPTH = Knob("depth", "depth", 1, 1024, (), "the most tokens in a branch", whole=True)
FLOOR = Knob("floor", "floor", 0.000001, 1, (), "the least probability of a branch")
MAX_NODES = Knob("max_nodes", "max-nodes", 1, 200_000, (), "beyond so many, only the likeliest are kept", whole=True)
USUAL_FLOOR, USUAL_NODES = 0.005, 20_000
DEEPER_FLOOR = 0.1  # of the floor, under a node that is deepened


def usual_depth(model: Model) -> int:
    """A character model's whole answer, and otherwise a phrase."""
    return min(model.usual_tokens, int(DEPTH.high)) if model.writes_characters else 12


def _refuse_zero(floor: float) -> None:
    if floor == 0:
        raise LabError("With a floor of 0, every possible text would be a branch. Try 0.001.")


def parse_floor(text: str) -> float:
    """A probability, or a percentage."""
    floor = replace(FLOOR, low=0, high=100).parse(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    _refuse_zero(floor)
    FLOOR.check(floor)
    return floor


@dataclass(frozen=True)
class Limits:
    depth: int
    floor: float = USUAL_FLOOR
    deepen: tuple[Tokens, ...] = ()  # under each, the search goes `depth` tokens further, to a lower floor
    max_nodes: int = USUAL_NODES

    def __post_init__(self) -> None:
        _refuse_zero(self.floor)
        for knob in (DEPTH, FLOOR, MAX_NODES):
            knob.check(getattr(self, knob.field))


class _Open(NamedTuple):
    """A node whose children are not known yet, with the limits that hold under it. A heap puts the likeliest first."""

    minus_p: float
    ids: Tokens
    depth: int
    floor: float


def _by_likelihood(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: (-node.p, len(node.ids), node.ids))


class Growth:
    def __init__(self, expander: Expander, limits: Limits, contains: str | None = None) -> None:
        if contains == "":
            raise LabError("The text to look for is empty.")
        self._expander = expander
        self._limits = limits
        self._contains = contains
        self._model = expander.experiment.model
        self._prompt = expander.experiment.encoded.ids
        expander.experiment.check_edits_can_act(limits.depth * (1 + len(limits.deepen)))
        self._nodes: list[Node] = []
        self._open: dict[int, list[_Open]] = defaultdict(list)  # by length: only equally long ones can go together
        self._least = 0.0  # raised when there are too many nodes

    def growing(self) -> Generator[None, None, Tree]:
        """Each round takes the likeliest open node, and with it the next likeliest of its length."""
        self._open[0].append(self._opened((), 1, self._limits.depth, self._limits.floor))
        while heaps := [heap for heap in self._open.values() if heap and -heap[0].minus_p >= self._least]:
            heap = min(heaps, key=lambda heap: heap[0])
            batch = heapq.nsmallest(self._expander.batch_size(len(heap[0].ids)), heap)
            least = [each.floor / -each.minus_p for each in batch]
            found = yield from reporting(self._expander.choices([each.ids for each in batch], least), lambda _: None)
            for parent, choices in zip(batch, found, strict=True):
                heapq.heappop(heap)
                for token, p in choices.tokens:
                    self._add(parent, token, -parent.minus_p * p)
            if len(self._nodes) > 1.2 * self._limits.max_nodes:
                self._prune()
            yield None
        return self.tree()

    def _opened(self, ids: Tokens, p: float, depth: int, floor: float) -> _Open:
        times = self._limits.deepen.count(ids)
        return _Open(-p, ids, depth + times * self._limits.depth, floor * DEEPER_FLOOR**times)

    def _add(self, parent: _Open, token: int, p: float) -> None:
        if p < max(parent.floor, self._least):
            return
        own = self._opened((*parent.ids, token), p, parent.depth, parent.floor)
        stop = self._expander.experiment.stop_after(own.ids, own.depth)
        if not stop:
            heapq.heappush(self._open[len(own.ids)], own)
        self._nodes.append(Node(own.ids, self._model.decode(own.ids, self._prompt), p, stop))

    def _prune(self) -> None:
        """The least likely go, and no more of their like are added."""
        ranked = _by_likelihood(self._nodes)
        self._least = ranked[self._limits.max_nodes].p
        self._nodes = [node for node in ranked if node.p >= self._least]

    @property
    def progress(self) -> float:
        """How far down it has come, from certainty to the floor, on a logarithmic scale."""
        likeliest = max((-heap[0].minus_p for heap in self._open.values() if heap), default=self._limits.floor)
        return min(math.log(likeliest) / math.log(self._limits.floor * 0.99), 1)

    def tree(self) -> Tree:
        """As it stands."""
        nodes = _by_likelihood(self._nodes)
        most = self._limits.max_nodes
        return Tree(tuple(nodes[:most]), self._contains, is_complete=len(nodes) <= most)


def branches(
    model: Model,
    prompt: str = "",
    *,
    depth: int | None = None,
    floor: float = USUAL_FLOOR,
    contains: str | None = None,
    deepen: Iterable[Iterable[int]] = (),
    max_nodes: int = USUAL_NODES,
    **settings: Any,
) -> Tree:
    """Every continuation of at most `depth` tokens that is at least as likely as `floor`."""
    limits = Limits(usual_depth(model) if depth is None else depth, floor, tuple(map(tuple, deepen)), max_nodes)
    return finish(Growth(Expander(Experiment(model, prompt, **settings)), limits, contains).growing())
