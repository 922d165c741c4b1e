"""The peers' side of each race, each at its best: inference mode, a bare loop in place of `generate`,
fused attention unless the attention is to be kept, and only the logits that are needed."""

import os
from functools import cache

import torch
from tasks import (
    CLEAN,
    CORPUS,
    CORRUPT,
    DEPTH,
    FLOOR,
    GPT2,
    JOHN,
    LARGE,
    LONG_PROMPT,
    MARY,
    PROMPT,
    TEMPERATURE,
    TOKENS,
    TOP_P,
    TOWER,
    peak_megabytes,
    serve,
    timed,
)

os.environ["HF_HUB_OFFLINE"] = "1"  # llmlab makes no request for a cached model either


@cache
def opened(name, attention="sdpa", dtype="float32"):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(name, dtype=getattr(torch, dtype), attn_implementation=attention)
    return model.eval(), torch.tensor([AutoTokenizer.from_pretrained(name)(PROMPT).input_ids])


def choose(logits):
    from transformers import TemperatureLogitsWarper, TopPLogitsWarper

    scores = TopPLogitsWarper(TOP_P)(None, TemperatureLogitsWarper(TEMPERATURE)(None, logits))
    return torch.multinomial(scores.softmax(-1), 1)


def steps(name, pick=choose, dtype="float32"):
    (model, ids), past, kept = opened(name, "eager", dtype), None, []
    while True:
        output = model(ids, past_key_values=past, output_attentions=True, logits_to_keep=1)
        past, ids = output.past_key_values, pick(output.logits[:, -1].float())
        kept.append(output.attentions)
        yield output.logits[:, -1]


@torch.inference_mode()
def launch(name, dtype):
    model, ids = opened(name, "sdpa", dtype)
    model(ids, logits_to_keep=1)


@torch.inference_mode()
def token(name, dtype):
    writing, count = steps(name, dtype=dtype), TOKENS // 4 if name == LARGE else TOKENS
    next(writing)
    return timed(lambda: [next(writing) for _ in range(count)], count)


@torch.inference_mode()
def knob():
    opened(GPT2, "eager", "float32")
    return timed(lambda: list(zip(range(TOKENS), steps(GPT2), strict=False)))


def memory(name, dtype):
    token(name, dtype)
    return peak_megabytes()


@torch.inference_mode()
def prompt(name, logits, dtype):
    model, _ = opened(name, "sdpa", dtype)
    return timed(lambda: model(torch.tensor([LONG_PROMPT]), logits_to_keep=int(logits != "all")))


@torch.inference_mode()
def sweep(dtype):
    model, ids = opened(GPT2, "sdpa", dtype)
    masks = (
        (1 - torch.eye(144, dtype=model.dtype)).reshape(144, 12, 12).repeat_interleave(64, 2)
    )  # [text, layer, channel]
    hooks = [
        block.attn.c_proj.register_forward_pre_hook(lambda _, args, mask=masks[:, layer, None]: (args[0] * mask,))
        for layer, block in enumerate(model.transformer.h)
    ]
    seconds = timed(
        lambda: model(ids.repeat(144, 1), logits_to_keep=1, use_cache=False).logits.log_softmax(-1)[..., MARY]
    )
    for hook in hooks:
        hook.remove()
    return seconds


@cache
def lens_model():
    from transformer_lens.model_bridge import TransformerBridge

    return TransformerBridge.boot_transformers(GPT2, device="cpu")


@torch.inference_mode()
def sweep_lens():
    model, (_, ids) = lens_model(), opened(GPT2)

    def without(layer, number):
        def zero(z, hook):
            z[:, :, number] = 0
            return z

        return model.run_with_hooks(ids, fwd_hooks=[(f"blocks.{layer}.attn.hook_z", zero)])[0, -1].log_softmax(-1)[MARY]

    return timed(lambda: [without(layer, number) for layer in range(12) for number in range(12)])


@torch.inference_mode()
def tracing(site):
    from transformer_lens import patching

    model = lens_model()
    clean, corrupt = model.to_tokens(CLEAN), model.to_tokens(CORRUPT)
    patch = {"stream": patching.get_act_patch_resid_pre, "head": patching.get_act_patch_attn_head_out_all_pos}[site]

    def difference(logits):
        return logits[0, -1, JOHN] - logits[0, -1, MARY]

    return timed(lambda: patch(model, corrupt, model.run_with_cache(clean)[1], difference))


@torch.inference_mode()
def branching(dtype):
    """A pass for each node, over its one new token."""
    from transformers import AutoTokenizer

    (model, _), ids = opened(GPT2, "sdpa", dtype), AutoTokenizer.from_pretrained(GPT2)(TOWER).input_ids

    def expand(new, past, p, depth):
        output = model(torch.tensor([new]), past_key_values=past, logits_to_keep=1)
        odds, past = p * output.logits[0, -1].float().softmax(-1), output.past_key_values
        for token in (odds >= FLOOR).nonzero()[:, 0].tolist() if depth + 1 < DEPTH else ():
            expand([token], past, float(odds[token]), depth + 1)
            past.crop(-1)

    return timed(lambda: expand(ids, None, 1, 0))


@cache
def real_logits():
    greedy = steps(GPT2, lambda logits: logits.argmax(-1, keepdim=True))
    return [next(greedy) for _ in range(TOKENS)]


@torch.inference_mode()
def sampler():
    rows = real_logits()
    return timed(lambda: [choose(logits) for logits in rows], len(rows))


def train():
    from torch_trainer import train_and_count

    assert train_and_count(CORPUS.read_text()) >= 38


serve(globals())
