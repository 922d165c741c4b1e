"""`llmlab heads`, `llmlab lens` and `llmlab score`."""

import math
from argparse import Namespace

from ...engine.analysis.inside import logit_lens, look_inside
from ...engine.analysis.questions import context_of, mapping_heads, scoring_text, token_to_follow
from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.models.model import Framing
from ...engine.models.prediction import Context
from ...engine.models.transformer_model import TransformerModel, needs_transformer
from ..text import percent, quoted, token_text, visible
from .experiments import experiment_from, model_from, required_fields
from .output import meter, print_json, print_table, remark, wait_for


def _check_ids(args: Namespace, model: TransformerModel) -> None:
    if args.after or args.target is not None:
        raise LabError("--ids gives the text and the target, so leave out --after and --target.")
    if max(args.ids) >= model.vocabulary or len(args.ids) > model.context + 1:
        raise LabError(f"{model.name} has the ids 0 to {model.vocabulary - 1}, and a window of {model.context:,}.")


def step_from(args: Namespace, what: str) -> tuple[Experiment, TransformerModel, Context, int]:
    """The experiment, its model, the text so far, and the token to follow."""
    experiment = experiment_from(args)
    model = needs_transformer(experiment.model, what)
    if args.ids:
        _check_ids(args, model)
        experiment.edits.check_reach(len(args.ids) - 1, wholly=False)
        return experiment, model, Context(args.ids[:-1], experiment.edits), args.ids[-1]
    context = context_of(experiment, "".join(args.after))
    return experiment, model, context, wait_for(token_to_follow(model, context, args.target), "reading the prompt")


def heads(args: Namespace) -> None:
    if args.versus is not None and args.target is None and not args.ids:
        raise LabError("--versus needs a --target to be set against.")
    _, model, context, token = step_from(args, "heads")
    result = wait_for(
        mapping_heads(model, context, token, args.versus, args.ablate == "mean"), "switching each head off"
    )
    measure, direct, change = result.measure, result.direct, result.change
    if args.json:
        figures = {"ablated": result.ablated, "change": change, "direct": direct}
        each = {str(head): {name: float(v[head]) for name, v in figures.items()} for head in model.heads}
        print_json({"measure": measure, "target": model.label(token), "baseline": result.baseline, "heads": each})
        return
    strongest = sorted(model.heads, key=lambda head: -max(abs(change[head]), abs(direct[head])))[: args.top or None]
    scale = float(abs(change).max()) or 1
    rows = [
        [str(h), f"{direct[h]:+.3f}", f"{result.ablated[h]:.3f}", f"{change[h]:+.3f}", meter(abs(change[h]) / scale)]
        for h in strongest
    ]
    print(f"The {visible(measure)} is {result.baseline:.3f}. The strongest {len(rows)} of {len(model.heads)} heads:\n")
    print_table(["head", "direct effect", "when off", "change", ""], rows, "lrrrl")


def lens(args: Namespace) -> None:
    _, model, context, token = step_from(args, "layers")
    layers = logit_lens(wait_for(look_inside(model, context), "reading the prompt"), token, max(args.top, 1))
    if args.json:
        each = [
            {"after": row.after, "p_target": row.p_token, "rank_target": row.rank_token}
            | {"top": [{"id": i, "text": model.label(i), "p": p} for i, p in row.top]}
            for row in layers
        ]
        print_json({"target": model.label(token), "layers": each})
        return
    likeliest = ["  ".join(f"{token_text(model.label(i))} {p:.0%}" for i, p in row.top) for row in layers]
    rows = [[r.after, percent(r.p_token), f"{r.rank_token:,}", top] for r, top in zip(layers, likeliest, strict=True)]
    print_table(["after", quoted(model.label(token)), "rank", "likeliest"], rows, "lrrl")


def score(args: Namespace) -> None:
    fields = required_fields(args)
    model = model_from(args.model, args.fingerprint, args.encoding)
    framing = Framing(args.bos, bool(args.chat), args.date, whole=True)
    remark(model.read(fields["prompt"], framing).remark)
    edits = {name: fields[name] for name in ("off", "ablate", "patch", "steer", "hide") if name in fields}
    scores = wait_for(scoring_text(model, fields["prompt"], framing, **edits), "scoring")
    ids = scores.ids
    each = [
        {"p": math.exp(log_p), "rank": rank, "entropy": bits}
        for log_p, rank, bits in zip(scores.log_p.tolist(), scores.rank.tolist(), scores.entropy.tolist(), strict=True)
    ]
    if args.json:
        entries = zip(ids, [dict.fromkeys(each[0]), *each], strict=True)
        tokens = [{"id": token, "text": model.label(token), **figures} for token, figures in entries]
        print_json({"perplexity": scores.perplexity if scores.perplexity < math.inf else None, "tokens": tokens})
        return
    rows = [[token_text(model.label(ids[0])), str(ids[0]), "", "", "", "(nothing predicts the first)"]] + [
        [token_text(model.label(i)), str(i), percent(e["p"]), f"{e['rank']:,}", f"{e['entropy']:.2f}", meter(e["p"])]
        for i, e in zip(ids[1:], each, strict=True)
    ]
    print_table([model.unit, "id", "p", "rank", "entropy (bits)", ""], rows, "lrrrrl")
    print(f"\nperplexity {scores.perplexity:,.2f}")
