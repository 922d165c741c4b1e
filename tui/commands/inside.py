"""`llmlab inside`."""

from argparse import Namespace
from typing import Any

import numpy as np

from ...engine.analysis.questions import head_to_follow
from ...engine.analysis.token_path import (
    Component,
    HeadWorking,
    TokenPath,
    Tops,
    active_neurons,
    head_working,
    token_path,
)
from ...engine.arrays import Floats
from ...engine.models.model import Model
from ..text import percent, quoted, token_text
from ..wording import part_title, pushed_tokens
from .experiments import recorded
from .inspection import spots_from
from .output import meter, print_json, print_table, wait_for

LONGEST_VECTOR = 32  # numbers. Of a longer one, the start is printed
MOST_KEYS = 40  # of a longer text, those with the largest weights are printed


def inside(args: Namespace) -> None:
    experiment, _, [spot] = spots_from(args, "layers")
    model = spot.model
    context = spot.context
    target = wait_for(spot.target(), "reading the prompt").token
    head = wait_for(head_to_follow(model, context, target, args.head), "reading the prompt")
    path = wait_for(token_path(model, context, target), "reading the prompt")
    working = wait_for(head_working(path, head), "working out the head")
    count = min(max(args.top, 1), 100)
    if args.json:
        print_json({**recorded(args, experiment), **_as_data(path, working, count)})
        return
    _print_embedding(path)
    _print_head(path, working)
    _print_neurons(path, head.layer, count)
    _print_parts(path)


def _named(model: Model, tops: Tops, figure: str) -> list[dict[str, Any]]:
    return [{"id": token, "text": model.label(token), figure: value} for token, value in tops]


def _as_data(path: TokenPath, working: HeadWorking, count: int) -> dict[str, Any]:
    model = path.model

    def sublayer(part: Component) -> dict[str, Any]:
        tops = {"pushes": _named(model, part.pushes, "push"), "says": _named(model, part.says, "p")}
        return {"size": part.size, "push": part.push, "p_target": part.p_target, **tops}

    def neurons(layer: int) -> list[dict[str, Any]]:
        active = active_neurons(path, layer, count)
        return [vars(neuron) | {"pushes": _named(model, neuron.pushes, "push")} for neuron in active]

    layers = [
        {"attn": sublayer(path.part(f"L{at}.attn")), "mlp": sublayer(path.part(f"L{at}.mlp")), "neurons": neurons(at)}
        for at in range(model.layers)
    ]
    arrays = ("query", "keys", "values", "products", "scores", "mask", "weights", "output")
    pushes = {part.name: part.push for part in path.parts} | {"bias": path.bias, "mean logit": path.mean_logit}
    return {
        "tokens": [{"id": token, "text": model.label(token)} for token in path.context.tokens],
        "embedding": path.embedding.tolist(),
        "neighbours": _named(model, path.neighbours[:count], "cosine"),
        "head": str(working.head),
        "scale": working.scale,
        **{name: getattr(working, name).tolist() for name in arrays},
        "layers": layers,
        "target": model.label(path.target),
        "logit": path.logit,
        "pushes": pushes,
    }


def _print_vector(name: str, vector: Floats) -> None:
    rest = f" … ({len(vector):,} in all)" if len(vector) > LONGEST_VECTOR else ""
    print(f"{name:13}", *(f"{value:.2f}" for value in vector[:LONGEST_VECTOR]), end=f"{rest}\n")


def _print_embedding(path: TokenPath) -> None:
    model = path.model
    *before, token = path.context.tokens
    own = quoted(model.label(token))
    target = quoted(model.label(path.target))
    print(f"{own}, id {token}, at position {len(before)}, on its way to {target}\n")
    _print_vector("token", path.token_embedding)
    if path.position_embedding is None:
        print("Positions are rotary: they turn each query and key, and nothing is added here.")
    else:
        _print_vector("+ position", path.position_embedding)
    print("nearest      ", *(f"{token_text(model.label(each))} {cosine:.2f} " for each, cosine in path.neighbours[:5]))


def _print_head(path: TokenPath, working: HeadWorking) -> None:
    shown = sorted(np.argsort(-working.weights, kind="stable")[:MOST_KEYS].tolist())
    count = len(working.weights)
    some = f", the {len(shown)} largest weights of {count:,}" if len(shown) < count else ""
    print(f"\nAttention of {working.head}{some}")
    _print_vector("query", working.query)
    rows = [
        [
            str(at),
            token_text(path.model.label(path.context.tokens[at])),
            f"{working.products[at]:.2f}",
            f"{working.scores[at]:.2f}",
            percent(float(working.weights[at])) if working.mask[at] else "hidden",
            meter(float(working.weights[at])),
        ]
        for at in shown
    ]
    print_table(["position", "key of", "q·k", f"÷ {1 / working.scale:.3g}", "weight", ""], rows, "rlrrrl")
    _print_vector("mixed values", working.output)
    print("pushes       ", pushed_tokens(path.model, working.pushes))


def _print_neurons(path: TokenPath, layer: int, count: int) -> None:
    print(f"\nThe most active neurons of layer {layer}")
    rows = [
        [
            f"L{layer}N{each.number}",
            f"{each.activation:.2f}",
            f"{each.push:+.2f}",
            pushed_tokens(path.model, each.pushes),
        ]
        for each in active_neurons(path, layer, count)
    ]
    print_table(["neuron", "activation", "push", "pushes most"], rows, "lrrl")


def _print_parts(path: TokenPath) -> None:
    model = path.model
    print(f"\nWhat each part adds, and its push on {quoted(model.label(path.target))}")
    rows = [
        [
            part_title(part.name),
            f"{part.size:.1f}",
            f"{part.push:+.2f}",
            f"{token_text(model.label(part.says[0][0]))} {part.says[0][1]:.0%}",
            pushed_tokens(model, part.pushes[:3]),
        ]
        for part in path.parts
    ]
    sums = {"bias": path.bias, "mean logit": path.mean_logit, "logit": path.logit}
    rows += [[name, "", f"{value:+.2f}", "", ""] for name, value in sums.items() if value or name != "bias"]
    print_table(["part", "size", "push", "then says", "pushes most"], rows, "lrrll")
