"""`llmlab branches`."""

from argparse import Namespace

from ...engine.generation.expanding import Expander
from ...engine.generation.experiment import Experiment
from ...engine.generation.growing import Growth, Limits, usual_depth
from ...engine.generation.tree import Tree
from ...engine.work import reporting
from ..text import percent, visible
from ..wording import chance_text, outcome_of
from .experiments import experiment_from, recorded
from .output import meter, print_json, print_table, remark, wait_for


def _print_tree(experiment: Experiment, tree: Tree) -> None:
    rows = []
    for branch in tree.branches:
        first, tip = branch.first, branch.path[-1]
        chance = [chance_text(tree.chances[first.ids])] if tree.chances else []
        shared = tree.text_of[first.ids[:-1]]
        text = f"{shared}|{tip.text[len(shared) :]}" if shared.strip() else tip.text
        if tip.stop != "end":
            text += "…"
        rows.append([percent(first.p), percent(tip.p), meter(first.p, 10), *chance, visible(text)])
    chance = ["contains, from the fork"] if tree.chances else []
    print_table(["at fork", "whole", "", *chance, "branch (| marks its fork)"], rows, "rrl" + "r" * len(chance) + "l")
    odds = "the sampler's odds" if experiment.sampler.changes() else "the model's own odds (temperature 1, no cuts)"
    print(f"\n{len(tree.nodes):,} nodes cover {percent(tree.covered)} of {odds}.")
    if tree.chances:
        print(visible(outcome_of(experiment.model, tree)))
    if any("-" in chance_text(each) for each in tree.chances.values()):
        print("A range allows for the branches that were not explored.")


def branches(args: Namespace) -> None:
    experiment = experiment_from(args)
    depth = args.depth or usual_depth(experiment.model)
    limits = Limits(depth, args.floor, tuple(args.deepen), args.max_nodes)
    growth = Growth(Expander(experiment), limits, args.contains)
    tree = wait_for(reporting(growth.growing(), lambda _: growth.progress), "growing the tree")
    if missing := next((ids for ids in limits.deepen if ids not in tree.children), None):
        remark(f"The tree has no node {','.join(map(str, missing))} to deepen.")
    if not tree.is_complete:
        remark(f"Only the likeliest {len(tree.nodes):,} nodes are listed. Raise --floor or --max-nodes.")
    if args.json:
        print_json(recorded(args, experiment, **vars(limits), contains=args.contains) | tree.to_dict())
    else:
        _print_tree(experiment, tree)
