"""The forks along one branch: at each, a stack of blocks as high as the chances of the tokens there."""

from functools import partial

from rich.cells import cell_len

from ....engine.generation.tree import Node, Tree
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, beside, exactly, fit, inked, width_of
from ...state.branches import Branches
from ...text import clip, percent, quoted, reserving, token_text
from ...wording import chance_text, outcome_of
from ..pane import Pane

TITLE = "Forks along the branch"
AXIS_WIDTH = 5
CERTAIN = 0.95  # a token that is likelier than this makes no fork
WIDEST_TOKEN = 12
Stretch = list[Node]  # a token, and those that follow it with no fork


class Forks(Pane):
    def __init__(self, branches: Branches) -> None:
        super().__init__("along")
        self.branches = branches

    @property
    def _tree(self) -> Tree:
        assert self.branches.tree
        return self.branches.tree

    def _text_of(self, *nodes: Node) -> str:
        labels = (self.branches.session.model.label(node.ids[-1]) for node in nodes)
        return "".join(clip(reserving(token_text(label)), WIDEST_TOKEN) for label in labels)

    def _is_fork(self, node: Node) -> bool:
        return self._tree.odds(node) <= CERTAIN

    def _stretches(self, room: int) -> list[Stretch]:
        """The chosen branch, cut at its forks and wherever it would be too wide."""
        stretches: list[Stretch] = []
        used = 0
        for node in self.branches.path:
            size = cell_len(self._text_of(node))
            if not stretches or self._is_fork(node) or used + size >= room:
                stretches.append([])
                used = 0
            stretches[-1].append(node)
            used += size
        return stretches

    def _going_on(self, rival: Node, most: int) -> Stretch:
        stretch = [rival]
        while (children := self._tree.children[stretch[-1].ids]) and len(stretch) < most:
            if self._is_fork(children[0]):
                break
            stretch.append(children[0])
        return stretch

    def _columns(self, room: int) -> list[tuple[Stretch, int]]:
        """The stretches around the chosen token, each with its width. The forks share what is left over."""
        stretches = self._stretches(room)
        least = [self._least_width(stretch) for stretch in stretches]
        chosen = next(at for at, stretch in enumerate(stretches) if self.branches.node in stretch)
        first = 0
        end = len(stretches)
        while sum(least[first : chosen + 2]) > room and first < chosen:
            first += 1
        while sum(least[first:end]) > room and end > chosen + 1:
            end -= 1
        shown = range(first, end)
        widened = [at for at in shown if self._is_fork(stretches[at][0])] or list(shown)
        extra = max(room - sum(least[first:end]), 0) // len(widened)
        return [(stretches[at], least[at] + extra if at in widened else least[at]) for at in shown]

    def _least_width(self, stretch: Stretch) -> int:
        """With a gap to the next column, and at a fork with room for a figure."""
        width = cell_len(self._text_of(*stretch)) + 2
        return max(width, len("▏100% ")) if self._is_fork(stretch[0]) else width

    def _stack(self, own: Stretch, width: int, height: int) -> list[Row]:
        """From the top down: what is too thin to show, the rivals, and the branch's own way."""
        tree = self._tree
        rivals = [node for node in tree.children[own[0].ids[:-1]] if node is not own[0]]
        rows = self._block(own, width, max(round(tree.odds(own[0]) * height), 1), is_own=True)
        thin, rest = [], 1 - tree.odds(own[0])
        for rival in rivals:
            if tall := min(round(tree.odds(rival) * height), height - len(rows)):
                rows = self._block(self._going_on(rival, width), width, tall, is_own=False) + rows
                rest -= tree.odds(rival)
            else:
                thin.append(rival)
        return [fit(row, width) for row in self._rest(thin, rest, width, height - len(rows)) + rows]

    def _rest(self, thin: list[Node], share: float, width: int, height: int) -> list[Row]:
        """All that is too thin for a row, or below the floor: its share, and the likeliest of it by name."""
        lines = [f" {self._text_of(node)} {self._tree.odds(node):.0%}" for node in thin[:height]]
        if share >= 0.005:
            lines.insert(0, f"rest {share:.0%}")
        rows = exactly([[Span(line, "dim")] for line in lines], height)
        return [fit([Span("┊", "line"), *row], width - 1) for row in rows]

    def _block(self, stretch: Stretch, width: int, height: int, is_own: bool) -> list[Row]:
        fork = stretch[0]
        name = [Span(self._text_of(node), "cursor" if node is self.branches.node else "") for node in stretch]
        figures = [Span(f"{self._tree.odds(fork):.0%}", "bold")]
        if chance := self._tree.chances.get(fork.ids):
            figures += [Span("  holds it "), Span(chance_text(chance), "good bold" if chance.least > 0.5 else "")]
        lines = self._labels(name, figures, width - 2, height)
        ground, edge = ("on-area0", Span("▌", "accent")) if is_own else ("band soft", Span("▏", "dim"))
        click = partial(self.branches.choose_node, fork)
        filled = (fit([edge, *line], width - 1) for line in lines)
        rows = [[Span(span.text, f"{ground} {span.ink}", click) for span in row] for row in filled]
        return rows if is_own else [*rows[:-1], inked(rows[-1], "under")]

    def _labels(self, name: Row, figures: Row, width: int, height: int) -> list[Row]:
        """A block's lines, with as much of its figures as fits."""
        for shown in (figures, figures[:1]):
            if height > 1 and width_of(shown) <= width:
                return exactly([*exactly([], (height - 2) // 2), name, shown], height)
            if width_of(name + shown) + 2 <= width:
                return exactly([[*name, Span("  "), *shown]], height)
        return exactly([*exactly([], (height - 1) // 2), name], height)

    def paint(self, width: int, height: int) -> Picture:
        if not (self.branches.tree and self.branches.node):
            return Picture(TITLE)
        ticks = {height - 1: "0", 0: "100%"}
        axis = [[Span(f"{ticks.get(y, '')} ".rjust(AXIS_WIDTH), "dim")] for y in range(height)]
        stacks = [self._stack(stretch, size, height) for stretch, size in self._columns(width - AXIS_WIDTH)]
        legend = [Span("▌this branch", "on-area0"), Span(" "), Span("▏the others", "band soft")]
        return Picture(TITLE, beside(axis, *stacks), legend, self._finding())

    def _finding(self) -> tuple[str, ...]:
        model = self.branches.session.model
        if outcome := outcome_of(model, self._tree):
            return outcome, outcome_of(model, self._tree, is_brief=True)
        return (f"The whole branch has {percent(self.branches.path[-1].p)}. Enter opens it in the Lab.",)

    def explanation(self) -> str:
        if not (self.branches.tree and self.branches.node):
            return "This pane fills in with the tree."
        sought = ""
        if self._tree.contains is not None:
            sought = f" Holds it is the chance of {quoted(self._tree.contains)} in an answer that goes that way."
        return (
            "The chosen branch runs along the bottom. Each column is a fork in it, where the draw had a real choice. "
            "A block is as high as its chance there, and holds the text up to the next fork. Above it are the other "
            f"choices. Those too thin for a block are listed at the top.{sought} {self._finding()[0]}"
        )
