"""Record activation patching as transformers does it with hooks, one whole run for each cell.

    python tests/reference/make_trace_references.py

It needs the peers' environment (see docs/speed.md) and imports nothing from llmlab.
"""

import json
from contextlib import ExitStack

import torch
from make_edit_references import HERE, MODELS, hooked
from transformers import AutoModelForCausalLM, AutoTokenizer

CLEAN, TARGET, VERSUS = "the app is in the", "a", "t"
CORRUPT = {  # each with its partners for the clean prompt's seven positions
    "the coffee is in the": [0, 1, 2, 3, 4, 5, 6],
    "the tea is in the": [0, 1, 3, 4, 5, 6, 7],  # its ' t' has none
}
RECEIVERS = [(1, "q", 0), (1, "v", 1)]


def run(model, ids, changes):
    with ExitStack() as stack:
        for site, change in changes.items():
            stack.enter_context(hooked(model, *site, change))
        return model(torch.tensor([ids])).logits[0, -1]


def record(model, ids, sites, changes=()):
    seen = {}
    keeping = {site: lambda values, site=site: seen.update({site: values.clone()}) for site in sites}
    run(model, ids, dict(changes) | keeping)
    return seen


def putting(new, here=slice(None), there=slice(None)):
    def change(values):
        values[here] = new[there]

    return change


def trace(model, tokenizer, corrupt_text, kind, noising):
    clean, corrupt = tokenizer(CLEAN).input_ids, tokenizer(corrupt_text).input_ids
    target, versus = tokenizer.convert_tokens_to_ids([TARGET, VERSUS])

    def measure(ids, changes):
        logits = run(model, ids, changes)
        return float(logits.log_softmax(-1)[target] if noising else logits[target] - logits[versus])

    own, partners = list(range(len(clean))), CORRUPT[corrupt_text]
    base, source, here, there = (clean, corrupt, own, partners) if noising else (corrupt, clean, partners, own)
    layers, heads = range(model.config.num_hidden_layers), range(model.config.num_attention_heads)

    def patched(layer, column):
        if kind in ("stream", "attn", "mlp"):
            site, at, origin = (layer, kind, None), here[column], there[column]
        else:
            site, at, origin = (layer, "head" if kind == "path" else kind, column), here, there
        changes = {site: putting(record(model, source, [site])[site], at, origin)}
        if kind == "path":
            others = [(each, "head", head) for each in layers for head in heads if (each, head) != (layer, column)]
            frozen = {other: putting(values) for other, values in record(model, base, others).items()}
            changes = {end: putting(new) for end, new in record(model, base, RECEIVERS, changes | frozen).items()}
        return measure(base, changes)

    columns = own if kind in ("stream", "attn", "mlp") else heads
    figures = {"clean": measure(clean, {}), "corrupt": measure(corrupt, {})}
    shifts = [[patched(layer, column) - measure(base, {}) for column in columns] for layer in layers]
    return figures | {"shifts": [[round(shift, 6) for shift in row] for row in shifts]}


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    cases = []
    for name in (*MODELS, "gemma3", "mistral-whole", "phi3", "smollm3"):
        folder = HERE / "checkpoints" / name
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
        tokenizer = AutoTokenizer.from_pretrained(folder)
        for corrupt in CORRUPT:
            for kind in ("stream", "attn", "mlp", "head", "q", "k", "v", "path"):
                for noising in (False, True):
                    asked = {"prompt": CLEAN, "corrupt": corrupt, "target": TARGET, "noising": noising}
                    asked |= {} if noising else {"versus": VERSUS}
                    asked |= {"to": "L1H0.q,L1H1.v"} if kind == "path" else {"site": kind}
                    cases.append({"model": name, "asked": asked, **trace(model, tokenizer, corrupt, kind, noising)})
    (HERE / "traces.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
