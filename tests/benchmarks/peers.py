"""The peers' side of each race, each at its best: inference mode, a bare loop in place of `generate`,
fused attention unless the attention is to be kept, and only the logits that are needed."""

import os
from functools import cache

import torch
from tasks import (
    CORPUS,
    GPT2,
    LONG_PROMPT,
    MARY,
    PROMPT,
    SMOL,
    TEMPERATURE,
    TOKENS,
    TOP_P,
    peak_megabytes,
    serve,
    timed,
)

os.environ["HF_HUB_OFFLINE"] = "1"  # llmlab makes no request for a cached model either


@cache
def opened(name, attention="sdpa"):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, attn_implementation=attention)
    return model.eval(), torch.tensor([AutoTokenizer.from_pretrained(name)(PROMPT).input_ids])


def choose(logits):
    from transformers import TemperatureLogitsWarper, TopPLogitsWarper

    scores = TopPLogitsWarper(TOP_P)(None, TemperatureLogitsWarper(TEMPERATURE)(None, logits))
    return torch.multinomial(scores.softmax(-1), 1)


def steps(name, pick=choose):
    (model, ids), past, kept = opened(name, "eager"), None, []
    while True:
        output = model(ids, past_key_values=past, output_attentions=True, logits_to_keep=1)
        past, ids = output.past_key_values, pick(output.logits[:, -1])
        kept.append(output.attentions)
        yield output.logits[:, -1]


@torch.inference_mode()
def launch():
    model, ids = opened(GPT2)
    model(ids, logits_to_keep=1)


@torch.inference_mode()
def token(name):
    writing = steps(name)
    next(writing)
    return timed(lambda: [next(writing) for _ in range(TOKENS)], TOKENS)


@torch.inference_mode()
def knob():
    opened(GPT2, "eager")
    return timed(lambda: list(zip(range(TOKENS), steps(GPT2), strict=False)))


def memory():
    knob()
    return peak_megabytes()


@torch.inference_mode()
def prompt():
    model, _ = opened(GPT2)
    return timed(lambda: model(torch.tensor([LONG_PROMPT])))


@torch.inference_mode()
def sweep():
    model, ids = opened(GPT2)
    masks = (1 - torch.eye(144)).reshape(144, 12, 12).repeat_interleave(64, 2)  # [text, layer, channel]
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


serve(globals() | {"gpt2_token": lambda: token(GPT2), "smol_token": lambda: token(SMOL)})
