"""The tree of answers: every continuation that is likely enough, with its exact probability."""

from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix
from typing import Any, NamedTuple

from ..arrays import Tokens


class Node(NamedTuple):
    ids: Tokens  # the whole path
    text: str
    p: float
    stop: str | None  # "end", "context", or "limit" at the greatest depth


class Branch(NamedTuple):
    path: list[Node]  # from the first token to a tip
    fork: int  # the step at which it parts from the likelier ones

    @property
    def first(self) -> Node:
        return self.path[self.fork]


class Chance(NamedTuple):
    """That an answer which has come so far holds the text sought. What was not explored could go either way."""

    least: float
    most: float


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    nodes: tuple[Node, ...]  # the likeliest first, so a parent before its children
    contains: str | None = None
    is_complete: bool = True  # no node was left out for their number

    def __repr__(self) -> str:
        return f"Tree({len(self.nodes)} nodes, covered={self.covered:.4f})"

    @cached_property
    def children(self) -> dict[Tokens, list[Node]]:
        """By their parent's ids; the prompt's are ()."""
        children: dict[Tokens, list[Node]] = {(): []} | {node.ids: [] for node in self.nodes}
        for node in self.nodes:
            children[node.ids[:-1]].append(node)
        return children

    @cached_property
    def p_of(self) -> dict[Tokens, float]:
        return {(): 1.0} | {node.ids: node.p for node in self.nodes}

    @cached_property
    def text_of(self) -> dict[Tokens, str]:
        return {(): ""} | {node.ids: node.text for node in self.nodes}

    @cached_property
    def covered(self) -> float:
        return min(sum(node.p for node in self.nodes if not self.children[node.ids]), 1)

    @cached_property
    def chances(self) -> dict[Tokens, Chance]:
        """For each node, and for the prompt. Letter case does not count."""
        if self.contains is None:
            return {}
        chances: dict[Tokens, Chance] = {}
        for ids, text, p, stop in [*reversed(self.nodes), Node((), "", 1, None)]:
            if self.contains.casefold() in text.casefold():
                chances[ids] = Chance(1, 1)
            elif stop in ("end", "context"):
                chances[ids] = Chance(0, 0)
            else:
                below = [(child.p / p, chances[child.ids]) for child in self.children[ids]]
                least = min(sum(share * chance.least for share, chance in below), 1)
                chances[ids] = Chance(least, max(1 - sum(share * (1 - chance.most) for share, chance in below), least))
        return chances

    @cached_property
    def decisive(self) -> Node | None:
        """The node at which the least chance rises most, weighted by how often that happens."""

        def rise(node: Node) -> float:
            return node.p * (self.chances[node.ids].least - self.chances[node.ids[:-1]].least)

        best = max(self.nodes, key=rise, default=None) if self.chances else None
        return best if best and rise(best) > 1e-6 else None

    @cached_property
    def branches(self) -> list[Branch]:
        """One for each tip, the likeliest first. At a fork, a branch goes on with the likeliest child."""
        found = []
        pending = [[node] for node in self.children[()]]
        while pending:
            path = pending.pop()
            own = len(path) - 1
            while children := self.children[path[-1].ids]:
                pending += [[*path, other] for other in children[1:]]
                path.append(children[0])
            forks = (at for at in range(own, len(path)) if len(self.children[path[at].ids[:-1]]) > 1)
            found.append(Branch(path, next(forks, own)))
        return sorted(found, key=lambda branch: (-branch.first.p, branch.first.ids))

    def odds(self, node: Node) -> float:
        """Its last token's chance in the draw."""
        return node.p / self.p_of[node.ids[:-1]]

    def piece(self, node: Node) -> str:
        """What its last token adds to the text."""
        return node.text[len(commonprefix([self.text_of[node.ids[:-1]], node.text])) :]

    def to_dict(self) -> dict[str, Any]:
        def chance(ids: Tokens) -> dict[str, float]:
            return self.chances[ids]._asdict() if self.chances else {}

        nodes = [node._asdict() | {"ids": list(node.ids)} | chance(node.ids) for node in self.nodes]
        decisive = {"decisive": self.decisive and list(self.decisive.ids)} if self.chances else {}
        return {"covered": self.covered, "complete": self.is_complete, **chance(()), **decisive, "nodes": nodes}
