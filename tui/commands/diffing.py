"""`llmlab diff`."""

import math
from argparse import Namespace

from ...engine.analysis.diffing import Diff, check_same_vocabulary, diffing, finite, text_to_diff
from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.models.model import Model
from ..text import clip, percent, token_text, visible
from ..wording import diff_summary
from .experiments import model_from, plain_settings, required_fields
from .output import meter, print_json, print_table, remark, wait_for

CONTEXT_WIDTH = 32


def _print(model: Model, result: Diff, top: int) -> None:
    rows = []
    places = result.largest(top or len(result.kl))
    for at in places:
        before = visible(model.decode(result.ids[max(at - CONTEXT_WIDTH, 0) : at]))[-CONTEXT_WIDTH:]
        kl = result.kl[at - 1]
        odds = (percent(math.exp(each[at - 1])) for each in (result.log_p, result.log_p_other))
        size = 1 if math.isinf(kl) else kl / (result.kl[places[0] - 1] or 1)
        rows.append([f"{at:,}", before, clip(token_text(result.tokens[at]), 16), *odds, f"{kl:.3f}", meter(size, 12)])
    print(f"{diff_summary(result)} The predictions that differ most:\n")
    print_table(["position", "after", "token", "first", "other", "KL", ""], rows, "rrlrrrl")


def diff(args: Namespace) -> None:
    fields = required_fields(args)
    model = model_from(args.model, args.fingerprint, args.encoding)
    other = model_from(args.other, encoding=args.encoding, beside=model)
    check_same_vocabulary(model, other)
    text = fields.pop("prompt")
    if args.ids and max(args.ids) >= model.vocabulary:
        raise LabError(f"{model.name} has the ids 0 to {model.vocabulary - 1}.")
    ids, edits = (args.ids, Experiment(model, text, **fields).edits) if args.ids else text_to_diff(model, text, fields)
    result = wait_for(diffing(model, other, ids, edits, args.window), "reading the text")
    if result.window:
        remark(f"The text was read in pieces of {result.window:,} tokens, each without what came before.")
    if not args.json:
        _print(model, result, args.top)
        return
    tokens = [
        {"id": token, "text": label, **figures}
        for token, label, figures in zip(ids, result.tokens, result.figures(), strict=True)
    ]
    summary = {
        name: finite(getattr(result, name)) for name in ("mean_kl", "same_top", "perplexity", "perplexity_other")
    }
    asked = {"model": model.name, "other": other.name, "prompt": text, "settings": plain_settings(fields)}
    print_json({**asked, "window": result.window, **summary, "tokens": tokens})
