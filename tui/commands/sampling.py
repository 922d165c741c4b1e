"""`llmlab probs`."""

import re
from argparse import Namespace

from ...engine.arrays import Tokens, softmax
from ...engine.errors import LabError
from ...engine.sampling.bench import parse_scores
from ...engine.sampling.chain import SamplingState, many_draws, sample
from ...engine.sampling.settings import Sampler
from ...engine.sampling.working import working
from ..flags import sampler_from
from ..text import visible
from ..wording import worked_figure
from .output import meter, print_json, print_table


def _history(text: str, count: int) -> Tokens:
    if not re.fullmatch(r"(\d{1,9}[, ]+)*\d{0,9}", text) or any(int(n) >= count for n in re.findall(r"\d+", text)):
        raise LabError(f"--history takes ids from 0 to {count - 1}, separated by commas.")
    return tuple(map(int, re.findall(r"\d+", text)))


def probs(args: Namespace) -> None:
    typed = ",".join(args.logits or args.probs)
    scores = parse_scores(typed, args.logits is None)
    sampler = sampler_from(args, Sampler())
    seed = 1 if args.seed is None else args.seed
    state = SamplingState(seed, prompt=_history(",".join(args.history), len(scores.labels)))
    if sampler.penalty_scope == "answer":
        raise LabError("Here there is no answer for --penalty-scope to pick out. The penalties see all of --history.")
    trace = sample(scores.logits, sampler, state)
    stages = {name: softmax(logits) for name, logits in trace.stages.items()}
    final, tallied = many_draws(scores.logits, sampler, state, args.draws or 0)
    counts = tallied.tolist() if args.draws else None
    lines = working(trace, sampler, list(range(len(scores.labels)))) if args.working else []
    if args.json:
        kept = {name: p.tolist() for name, p in stages.items()}
        print_json(
            {"probs": final.tolist(), "counts": counts, "stages": kept, "order": sampler.order}
            | ({"working": [vars(line) for line in lines]} if lines else {})
        )
        return
    if lines:
        cells = [[line.stage, line.label, *map(worked_figure, line.values), line.note] for line in lines]
        print_table(["stage", "", *map(visible, scores.labels), ""], cells, "ll" + "r" * len(scores.labels) + "l")
        print()
    rows = [
        [
            visible(label),
            f"{scores.logits[at]:.5g}",
            *("cut" if trace.stages[name][at] == float("-inf") else f"{p[at]:.3f}" for name, p in stages.items()),
            *([f"{counts[at]:,}"] if counts else []),
            meter(final[at]),
        ]
        for at, label in enumerate(scores.labels)
    ]
    header = ["", "logit", "softmax", *list(stages)[1:], *(["draws"] if counts else []), ""]
    print_table(header, rows, "l" + "r" * (len(header) - 2) + "l")
