"""`llmlab heads`, `llmlab lens` and `llmlab score`."""

import math
from argparse import Namespace
from functools import partial
from typing import Any

from ...engine.analysis.cases import Case
from ...engine.analysis.questions import Spot, at_each, following_layers, mapping_heads, scoring_text, spot_of
from ...engine.analysis.results import HeadMap, Lens, mean_head_map, mean_lens
from ...engine.analysis.targets import single_token
from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.generation.resolving import framed
from ...engine.models.model import Model
from ...engine.models.prediction import Context
from ...engine.models.transformer_model import TransformerModel, needs_transformer
from ..text import clip, percent, quoted, token_text, visible
from ..wording import leads_from
from .experiments import cases_from, model_from, plain_settings, recorded, required_fields
from .output import meter, print_json, print_table, remark, wait_for

PROMPT_WIDTH = 60


def _check_ids(args: Namespace, model: TransformerModel) -> None:
    if args.after or args.target is not None:
        raise LabError("--ids gives the text and the target, so leave out --after and --target.")
    if max(args.ids) >= model.vocabulary or len(args.ids) > model.context + 1:
        raise LabError(f"{model.name} has the ids 0 to {model.vocabulary - 1}, and a window of {model.context:,}.")


def spots_from(args: Namespace, what: str) -> tuple[Experiment, list[Case], list[Spot]]:
    experiment, cases = cases_from(args)
    model = needs_transformer(experiment.model, what)
    if not args.ids:
        return experiment, cases, [spot_of(experiment, case, "".join(args.after)) for case in cases]
    _check_ids(args, model)
    experiment.edits.check_reach(len(args.ids) - 1, wholly=False)
    versus = None if cases[0].versus is None else single_token(model, cases[0].versus)
    return experiment, cases, [Spot(model, Context(args.ids[:-1], experiment.edits), args.ids[-1], versus)]


def _heads_data(model: Model, result: HeadMap) -> dict[str, Any]:
    figures = {"ablated": result.ablated, "change": result.change, "direct": result.direct}
    if result.each:
        figures |= {"change_spread": result.spread("change"), "direct_spread": result.spread("direct")}
    each = {str(head): {name: float(values[head]) for name, values in figures.items()} for head in model.heads}
    return {"measure": result.measure, "target": result.target, "baseline": result.baseline, "heads": each}


def heads(args: Namespace) -> None:
    experiment, cases, spots = spots_from(args, "heads")
    mapping = partial(mapping_heads, by_mean=args.ablate == "mean")
    maps = wait_for(at_each(spots, mapping), "switching each head off")
    model = experiment.model
    result = mean_head_map(maps)
    if args.json:
        each = [{"prompt": case.prompt} | _heads_data(model, own) for case, own in zip(cases, maps, strict=True)]
        data = recorded(args, experiment, versus=args.versus) | _heads_data(model, result)
        print_json(data | ({"each": each} if args.prompts else {}))
    else:
        _print_heads(model, result, cases, args.top)


def _print_heads(model: Model, result: HeadMap, cases: list[Case], top: int) -> None:
    direct, change = result.direct, result.change
    strongest = sorted(model.heads, key=lambda head: -max(abs(change[head]), abs(direct[head])))[: top or None]
    scale = float(abs(change).max()) or 1
    rows = []
    for head in strongest:
        spread = f"± {result.spread()[head]:.3f}" if result.each else ""
        figures = f"{direct[head]:+.3f}", f"{result.ablated[head]:.3f}", f"{change[head]:+.3f} {spread}".rstrip()
        rows.append([str(head), *figures, meter(abs(change[head]) / scale)])
    count = f"The strongest {len(rows)} of {len(model.heads)} heads"
    print(f"The {visible(result.measure)} is {result.baseline:.3f}. {count}:\n")
    print_table(["head", "direct effect", "when off", "change", ""], rows, "lrrrl")
    if result.each:
        first = strongest[:3]
        rows = [
            [*_named(case, own.target), f"{own.baseline:.3f}", *(f"{own.change[head]:+.3f}" for head in first)]
            for case, own in zip(cases, result.each, strict=True)
        ]
        print()
        print_table(["prompt", "target", "measure", *(f"{head} off" for head in first)], rows, "llr" + "r" * len(first))


def _named(case: Case, target: str) -> list[str]:
    return [clip(visible(case.prompt), PROMPT_WIDTH), token_text(target)]


def _lens_data(model: Model, result: Lens) -> dict[str, Any]:
    layers = []
    for row, after in enumerate(result.after):
        figures = {name: getattr(result, name)[row].item() for name in ("p_target", "rank_target", "measure")}
        if result.each:
            figures |= {f"{name}_spread": float(result.spread(name)[row]) for name in ("p_target", "measure")}
        leaders = zip(result.top_ids[row].tolist(), result.top_p[row].tolist(), strict=True)
        layers.append(
            {"after": after, **figures, "top": [{"id": i, "text": model.label(i), "p": p} for i, p in leaders]}
        )
    return {"target": result.target, "layers": layers}


def lens(args: Namespace) -> None:
    experiment, cases, spots = spots_from(args, "layers")
    lenses = wait_for(at_each(spots, partial(following_layers, top=args.top)), "reading the prompt")
    model = experiment.model
    result = mean_lens(lenses)
    if args.json:
        data = _lens_data(model, result)
        each = [{"prompt": case.prompt} | _lens_data(model, own) for case, own in zip(cases, lenses, strict=True)]
        print_json(recorded(args, experiment, versus=args.versus) | data | ({"each": each} if args.prompts else {}))
    else:
        _print_lens(model, result, cases, has_versus=all(spot.versus is not None for spot in spots))


def _print_lens(model: Model, result: Lens, cases: list[Case], has_versus: bool) -> None:
    rows = []
    for layer in _lens_data(model, result)["layers"]:
        likeliest = "  ".join(f"{token_text(top['text'])} {top['p']:.0%}" for top in layer["top"])
        last = f"± {layer['p_target_spread']:.1%}" if result.each else likeliest
        difference = [f"{layer['measure']:+.2f}"] if has_versus else []
        rows.append([layer["after"], *difference, percent(layer["p_target"]), f"{layer['rank_target']:,.0f}", last])
    headings = ["mean p", "median rank", "spread of p"] if result.each else [quoted(result.target), "rank", "likeliest"]
    difference = ["logit difference"] if has_versus else []
    print_table(["after", *difference, *headings], rows, "l" + "r" * len(difference) + "rrl")
    if result.each:
        rows = [
            [
                *_named(case, own.target),
                percent(own.p_target[-1]),
                f"{own.rank_target[-1]:,}",
                leads_from(own.after, own.rank_target),
            ]
            for case, own in zip(cases, result.each, strict=True)
        ]
        print()
        print_table(["prompt", "target", "p", "rank", "leads from"], rows, "llrrl")


def score(args: Namespace) -> None:
    fields = required_fields(args)
    model = model_from(args.model, args.fingerprint, args.encoding)
    text = fields.pop("prompt")
    remark(model.read(*framed(model, text, fields, whole=True)[:2]).remark)
    scores = wait_for(scoring_text(model, text, fields), "scoring")
    ids = scores.ids
    each = [
        {"p": math.exp(log_p), "rank": rank, "entropy": bits}
        for log_p, rank, bits in zip(scores.log_p.tolist(), scores.rank.tolist(), scores.entropy.tolist(), strict=True)
    ]
    if args.json:
        entries = zip(ids, [dict.fromkeys(each[0]), *each], strict=True)
        tokens = [{"id": token, "text": model.label(token), **figures} for token, figures in entries]
        perplexity = scores.perplexity if scores.perplexity < math.inf else None
        asked = {"model": model.name, "prompt": text, "settings": plain_settings(fields)}
        print_json({**asked, "perplexity": perplexity, "tokens": tokens})
        return
    rows = [[token_text(model.label(ids[0])), str(ids[0]), "", "", "", "(nothing predicts the first)"]]
    for token, figures in zip(ids[1:], each, strict=True):
        cells = percent(figures["p"]), f"{figures['rank']:,}", f"{figures['entropy']:.2f}", meter(figures["p"])
        rows.append([token_text(model.label(token)), str(token), *cells])
    print_table([model.unit, "id", "p", "rank", "entropy (bits)", ""], rows, "lrrrrl")
    print(f"\nperplexity {scores.perplexity:,.2f}")
