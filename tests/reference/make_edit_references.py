"""Record what each kind of edit does in transformers, where it is made with hooks.

    python tests/reference/make_edit_references.py

It needs the peers' environment (see docs/speed.md) and imports nothing from llmlab.
"""

from contextlib import ExitStack
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, AutoTokenizer

HERE = Path(__file__).parent
STORY = (HERE.parents[1] / "assets/corpora/story.txt").read_text()
PROMPT, SOURCE = "the students like the coffee by the river", "a small table is next to the window in the morning"
TOWARDS, AGAINST = ("the morning", "good coffee"), ("the app",)
MODELS = ("gpt2", "llama-biased", "qwen3", "neox")
SITES = {  # name: layer, kind, number, positions
    "L1.stream@2": (1, "stream", None, slice(2, 3)),
    "L0.attn@1-3": (0, "attn", None, slice(1, 4)),
    "L0.mlp": (0, "mlp", None, slice(None)),
    "L0H1@3-5": (0, "head", 1, slice(3, 6)),
    "L1H1.q": (1, "q", 1, slice(None)),
    "L0H1.k@2-4": (0, "k", 1, slice(2, 5)),
    "L1H1.v@4": (1, "v", 1, slice(4, 5)),
    "L0N7": (0, "neuron", 7, slice(None)),
}


def module(model, layer, *names):
    found = dict(model.named_modules())
    return next(found[path] for name in names for path in found if path.endswith(f".{layer}{name}"))


def channels(model, kind, number, width):
    """Where a head's query, key or value lies in the output of its projection."""
    config = model.config
    heads, offset = config.num_attention_heads, "qkv".index(kind)
    if config.model_type == "gpt2":
        size = width // 3 // heads
        start = (offset * heads + number) * size
    elif config.model_type == "gpt_neox":
        size = width // 3 // heads
        start = (3 * number + offset) * size
    elif config.model_type == "phi3":
        groups = config.num_key_value_heads
        size = width // (heads + 2 * groups)
        start = (number if kind == "q" else heads + (offset - 1) * groups + number * groups // heads) * size
    else:
        count = heads if kind == "q" else config.num_key_value_heads
        size = width // count
        start = number * count // heads * size
    return slice(start, start + size)


def hooked(model, layer, kind, number, change):
    """`change` is given the site's values [positions, ...], and may write to them."""

    def on(x):
        flat = x.contiguous().clone().reshape(*x.shape[:2], -1)
        if kind in ("q", "k", "v"):
            own = channels(model, kind, number, flat.shape[-1])
        else:
            size = flat.shape[-1] // model.config.num_attention_heads if kind == "head" else 1
            own = slice(None) if number is None else slice(number * size, (number + 1) * size)
        change(flat[0, :, own])
        return flat.reshape(x.shape)

    before = {
        "stream": ("",),
        "head": (".attn.c_proj", ".self_attn.o_proj", ".attention.dense"),
        "neuron": (".mlp.c_proj", ".mlp.down_proj", ".mlp.dense_4h_to_h"),
    }
    if kind in before:
        return module(model, layer, *before[kind]).register_forward_pre_hook(lambda _, args: (on(args[0]), *args[1:]))
    fused = (f".self_attn.{kind}_norm", f".self_attn.{kind}_proj", ".attn.c_attn", ".attention.query_key_value")
    fused += (".self_attn.qkv_proj",)
    after = {"attn": before["head"], "mlp": (".mlp",)}.get(kind, fused)
    is_gemma = model.config.model_type == "gemma3_text"
    if is_gemma and kind in ("q", "k"):  # its norms see the heads before the positions
        return module(model, layer, *after).register_forward_hook(
            lambda _, __, x: on(x.transpose(1, 2)).transpose(1, 2)
        )
    if is_gemma:
        after = {"attn": (".post_attention_layernorm",), "mlp": (".post_feedforward_layernorm",)}.get(kind, after)
    return module(model, layer, *after).register_forward_hook(lambda _, __, output: on(output))


def record(name):
    folder = HERE / "checkpoints" / name
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids, source = (tokenizer(text).input_ids for text in (PROMPT, SOURCE))
    story = tokenizer(STORY, add_special_tokens=False).input_ids[: model.config.max_position_embeddings]

    def values_at(site, tokens):
        seen = []
        with hooked(model, *site, lambda values: seen.append(values.clone())):
            model(torch.tensor([tokens]))
        return seen[0]

    def logits(*edits, mask=None):
        with ExitStack() as stack:
            for edit in edits:
                stack.enter_context(hooked(model, *edit))
            return model(torch.tensor([ids]), attention_mask=mask).logits[0, -1].clone()

    def putting(site, positions, new):
        return (*site, lambda values: values[positions].copy_(new.expand_as(values[positions])))

    edits = {}
    for label, (*site, positions) in SITES.items():
        edits[f"zero {label}"] = putting(site, positions, torch.zeros(1))
        edits[f"mean {label}"] = putting(site, positions, values_at(site, story).mean(0))
        edits[f"patch {label}"] = putting(site, positions, values_at(site, source)[: len(ids)][positions])
    stream = (1, "stream", None)
    towards, against = (
        torch.stack([values_at(stream, [0, *tokenizer(text).input_ids])[-1] for text in texts]).mean(0)
        for texts in (TOWARDS, AGAINST)
    )
    edits["steer"] = (*stream, lambda values: values.add_(-1.5 * (towards - against)))
    results = {label: logits(edit) for label, edit in edits.items()}
    mask = torch.full((len(ids), len(ids)), -torch.inf).triu(1)
    mask[4:, 3] = mask[5:, 4] = -torch.inf
    results["hide"] = logits(mask=mask[None, None])
    results["all"] = logits(edits["zero L0N7"], edits["patch L1H1.q"], edits["steer"], mask=mask[None, None])
    return {f"{name}/{label}": values for label, values in results.items()}


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    notes = {"prompt": PROMPT, "source": SOURCE, "towards": "|".join(TOWARDS), "against": "|".join(AGAINST)}
    save_file({key: v for name in MODELS for key, v in record(name).items()}, HERE / "edits.safetensors", notes)
