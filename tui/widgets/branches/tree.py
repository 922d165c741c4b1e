"""The tree of answers: a line for each tip, the likeliest first."""

from functools import partial

from ....engine.generation.tree import Branch, Chance, Tree
from ...bindings import pane_bindings
from ...drawing.marks import spaced_bar
from ...drawing.picture import Label, Picture, more
from ...drawing.rows import Row, Span, choice, clamp, width_of, window, wrap
from ...reports.commands import branches_command
from ...reports.report import Report
from ...state.branches import Branches
from ...text import counted, percent, quoted
from ...wording import chance_text, outcome_of
from ..pane import Pane

CHANCE_WIDTH = 9
WHOLE_WIDTH = 7


def _chance_ink(chance: Chance) -> str:
    if chance.least > 0.5:
        return "good bold"
    return "faint" if chance.least < 0.005 else "good"


def node_sentence(branches: Branches) -> str:
    tree, node = branches.tree, branches.node
    if not (tree and node):
        return ""
    if branches.session.experiment.sampler.temperature == 0:
        return "Temperature 0 is greedy, so there is one answer. T adds heat."
    name = quoted(branches.session.model.label(node.ids[-1]))
    share = tree.odds(node)
    if node.p > 0.995 * share:  # all before it was certain
        return f"{percent(node.p)} of all answers have {name} here."
    return f"{name} has {percent(share)} here, so {percent(node.p)} of all answers begin this way."


class TreePane(Pane):
    BINDINGS = pane_bindings("Branches", {"up down left right": "move"})

    def __init__(self, branches: Branches) -> None:
        super().__init__("tree")
        self.branches = branches

    def action_down(self, by: int) -> None:
        if self.branches.lines:
            self.branches.choose(clamp(self.branches.line + by, 0, len(self.branches.lines) - 1))

    def wanted_height(self, width: int) -> int:
        return max(len(self.branches.lines) + 1, 5)

    def paint(self, width: int, height: int) -> Picture:
        branches, tree = self.branches, self.branches.tree
        if not (tree and branches.lines):
            return Picture("Branches", wrap(self._why_empty, width, "bad" if branches.error else "dim"))
        shown = window(len(branches.lines), height - 1, branches.line)
        bar_width = 6 if width < 90 else 24
        chance = "holds it".rjust(CHANCE_WIDTH) if tree.chances else ""
        heading = [Span(f"{'fork':>6} {'':{bar_width}}{'whole':>{WHOLE_WIDTH}}{chance}  ", "dim")]
        room = width - width_of(heading)
        prompt = branches.session.experiment.prompt[-width:]
        rows = [[*heading, Span(prompt if len(prompt) <= room else f"…{prompt[1 - room :]}", "dim")]]
        for line in shown:
            row = [*self._figures(tree, branches.lines[line], bar_width), *self._text(tree, line, room)]
            rows.append(choice(row, width, line == branches.line, partial(branches.choose, line)))
        title = f"Branches · {percent(tree.covered)} covered"
        return Picture(title, rows, self._status(tree, shown), node_sentence(branches))

    @property
    def _why_empty(self) -> str:
        branches = self.branches
        if branches.is_finished:
            return f"No first token reaches the floor of {percent(branches.limits.floor)}. + lowers it."
        return branches.error or ("Stopped. s goes on." if branches.is_stopped else "working…")

    def _figures(self, tree: Tree, branch: Branch, bar_width: int) -> Row:
        row = [Span(f"{percent(branch.first.p):>6} ", "bold"), Span(spaced_bar(branch.first.p, bar_width), "accent")]
        row.append(Span(percent(branch.path[-1].p).rjust(WHOLE_WIDTH), "dim"))
        if tree.chances:
            chance = tree.chances[branch.path[-1].ids]
            row.append(Span(chance_text(chance).rjust(CHANCE_WIDTH), _chance_ink(chance)))
        return [*row, Span("  ")]

    def _text(self, tree: Tree, line: int, room: int) -> Row:
        """What it shares with a likelier branch is faint, and is the first to go where the line is too long."""
        branches = self.branches
        branch = branches.lines[line]
        chosen = branches.node if line == branches.line else None
        pieces: Row = []
        for step, node in enumerate(branch.path):
            is_own = step >= branch.fork or line == 0
            ink = "" if is_own and node.stop != "end" else "faint"
            if is_own and node is tree.decisive:
                ink = "good under"
            text = tree.piece(node) or branches.session.model.label(node.ids[-1])
            pieces.append(Span(text, "cursor" if node is chosen else ink, partial(branches.choose, line, step)))
        if branch.path[-1].stop != "end":
            pieces.append(Span(" …", "faint"))
        kept = len(chosen.ids) if chosen else branch.fork + 1
        widths = [span.width for span in pieces]
        first = 0
        while sum(widths[first:kept]) > room * 0.6 and sum(widths[first:]) >= room and first < kept - 1:
            first += 1
        return [Span("…", "faint"), *pieces[first:]] if first else pieces

    def _status(self, tree: Tree, shown: range) -> Label:
        branches, limits = self.branches, self.branches.limits
        nodes = counted(len(tree.nodes), "node") if tree.is_complete else f"the likeliest {len(tree.nodes):,} nodes"
        if not branches.is_finished:
            return [
                Span(f"{nodes} · ", "dim"),
                Span("stopped · s goes on" if branches.is_stopped else "growing… s stops", "accent"),
            ]
        lines = more(shown, len(branches.lines))[:1]
        sampler = str(branches.session.experiment.sampler)
        brief = sampler.replace("temperature", "temp.")
        floor = f"floor {100 * limits.floor:.3g}%"
        depth = f"depth {limits.depth}"
        wordings = (sampler, nodes, floor, depth), (brief, floor, depth), (brief, floor), (brief.split(",")[0], floor)
        return tuple(" · ".join((*lines, *wording)) for wording in wordings)

    def explanation(self) -> str:
        branches, tree = self.branches, self.branches.tree
        if not (tree and branches.lines):
            return self._why_empty
        depth = counted(branches.limits.depth, branches.session.model.unit)
        floor = 100 * branches.limits.floor
        sought = "/ looks for a text in them."
        if tree.contains is not None:
            sought = f"Holds it is the chance of {quoted(tree.contains)} in a line; a range, if it could yet come."
        return (
            f"These are all the answers, up to {depth}, that the sampler would give at least {floor:.3g}% of the time. "
            "Grey text is shared with a likelier branch. The first figure is the probability of coming as far as the "
            "fork, and the second that of the whole line. Covered is the sum of those; the rest lies in branches too "
            f"thin to show. {sought}"
        )

    def report(self) -> Report | None:
        branches, tree = self.branches, self.branches.tree
        if not (tree and branches.is_finished):
            return None
        rows = [
            {"p": node.p, "text": node.text, "stop": node.stop}
            | (tree.chances[node.ids]._asdict() if tree.chances else {})
            | {"ids": " ".join(map(str, node.ids))}
            for node in tree.nodes
        ]
        outcome = outcome_of(branches.session.model, tree)
        finding = f"{counted(len(tree.nodes), 'node')} cover {percent(tree.covered)}. {outcome}"
        command = branches_command(branches.experiment, branches.limits, tree.contains)
        return Report.on(branches.experiment, "Branches", finding.strip(), rows, command)
