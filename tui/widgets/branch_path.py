"""One branch, token by token: how likely each was, and how the chance of the text sought moves."""

import math
from functools import partial

from rich.cells import cell_len

from ...engine.generation.tree import Node, Tree
from ..drawing.marks import column
from ..drawing.picture import Picture
from ..drawing.rows import Row, Span, clamp
from ..state.branches import Branches
from ..text import clip, left, percent, quoted, reserving, token_text
from ..wording import outcome_of
from .pane import Pane

AXIS_WIDTH = 5
CERTAIN = 0.95  # above this, a column is a thin line, so that the forks stand out


class BranchPath(Pane):
    def __init__(self, branches: Branches) -> None:
        super().__init__("along")
        self.branches = branches

    def _columns(self, room: int) -> list[tuple[Node, str]]:
        """Those around the chosen node, each with its text at the column's width."""
        path, chosen = self.branches.path, self.branches.node
        texts = list(map(self._token_of, path))
        extra = clamp((room - sum(map(cell_len, texts))) // max(len(path), 1), 0, 14)
        columns = [(node, left(text, cell_len(text) + extra)) for node, text in zip(path, texts, strict=True)]
        while chosen and sum(cell_len(text) for node, text in columns if len(node.ids) <= len(chosen.ids) + 1) > room:
            del columns[0]
        while sum(cell_len(text) for _, text in columns) > room:
            del columns[-1]
        return columns

    def _chart(self, columns: list[tuple[Node, str]], values: list[float], height: int, ink: str = "") -> list[Row]:
        rows = [
            [Span(("100%" if y == 0 else "0" if y == height - 1 else "").rjust(AXIS_WIDTH - 1) + " ", "dim")]
            for y in range(height)
        ]
        for (node, text), value in zip(columns, values, strict=True):
            width, click = cell_len(text), partial(self.branches.choose, self.branches.line, len(node.ids) - 1)
            is_chosen, bar_width = node is self.branches.node, width - 1 if width > 2 else width
            own = "mark band" if is_chosen else ink or "accent"
            cells = [(glyph * bar_width, own) for glyph in column(value, height)]
            if not ink and value > CERTAIN and not is_chosen:
                cells = [("│", "line")] * height
            elif not ink:
                for line, name in self._rivals(node, height).items():
                    cells[line] = clip(name, bar_width), "soft band" if is_chosen else "soft"
            for row, (shown, cell_ink) in zip(rows, cells, strict=True):
                row.append(Span(left(shown, width), cell_ink, click))
        return rows

    def _rivals(self, node: Node, height: int) -> dict[int, str]:
        """The other tokens of a fork, stacked above its column, each on the line at the middle of its share."""
        tree = self.branches.tree
        assert tree
        below, lines = tree.odds(node), dict[int, str]()
        free_lines = range(height - math.ceil(below * height))
        for rival in (each for each in tree.children[node.ids[:-1]] if each is not node):
            line = int((1 - below - tree.odds(rival) / 2) * height)
            if line in free_lines:
                lines.setdefault(line, self._token_of(rival))
            below += tree.odds(rival)
        return lines

    def _token_of(self, node: Node) -> str:
        return clip(reserving(token_text(self.branches.session.model.label(node.ids[-1]))), 12)

    def paint(self, width: int, height: int) -> Picture:
        tree, chosen = self.branches.tree, self.branches.node
        if not (tree and chosen):
            return Picture("Along the branch")
        columns = self._columns(width - AXIS_WIDTH)
        odds = [tree.odds(node) for node, _ in columns]
        names = [Span(" " * AXIS_WIDTH), *(Span(text, "cursor" if node is chosen else "") for node, text in columns)]
        upper = (height - 1) // 2 if tree.chances else height - 1
        rows = [*self._chart(columns, odds, upper), names]
        legend = [Span("▇", "accent"), Span(" each token's odds, under its rivals", "dim")]
        if tree.chances:
            rows += self._chart(
                columns, [tree.chances[node.ids].least for node, _ in columns], height - 1 - upper, "good"
            )
            legend += [Span("  ▇", "good"), Span(f" least chance of {quoted(str(tree.contains))}", "dim")]
        return Picture("Along the branch", rows, legend, self._finding(tree))

    def _finding(self, tree: Tree) -> tuple[str, ...]:
        if outcome := outcome_of(self.branches.session.model, tree):
            return outcome, outcome.partition(". ")[2] or outcome
        return (f"The whole branch has {percent(self.branches.path[-1].p)}. Enter opens it in the Lab.",)

    def explanation(self) -> str:
        tree = self.branches.tree
        if not (tree and self.branches.node):
            return "This pane fills in with the tree."
        sought = (
            " The lower columns are the least that the chance of your text can be, given what was explored."
            if tree.chances
            else ""
        )
        return (
            "This is the chosen branch. A thin line is a token that was all but certain. A column is the chance of one "
            "that was not, with its rivals above it, "
            f"so it marks a fork.{sought} {self._finding(tree)[0]}"
        )
