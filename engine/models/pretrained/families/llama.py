"""Llama: rotary positions, RMS norm, a gated feed-forward part, and heads in groups. Most later families vary it."""

from dataclasses import replace

from ....transformer.config import Config
from ..fields import Fields
from .family import ATTENTION, MLP, Family, common_config


def llama(f: Fields, context: int = 2048, head_size: int | None = None, partial: bool = False) -> Config:
    heads = f.count("num_attention_heads")
    head_size = f.count("head_dim", head_size or f.count("hidden_size") // heads, most=4096)
    biases = [*(ATTENTION if f.flag("attention_bias", False) else ()), *(MLP if f.flag("mlp_bias", False) else ())]
    config = common_config(f, f.count("num_key_value_heads", heads), head_size, context)
    rope = f.rotary(head_size, f.number("rope_theta", 1e4), f.number("partial_rotary_factor", 1), partial)
    return replace(
        config,
        context=min(config.context, rope.reach or config.context),
        activation=f.activation("hidden_act", "silu"),
        gated=True,
        epsilon=f.number("rms_norm_eps", 1e-6),
        rotary=rope.frequencies,
        rotary_scale=rope.scale,
        biases=frozenset(biases),
    )


LLAMA = Family(
    llama,
    prefixes=("model.",),
    layer="layers",
    names={
        "embedding": "embed_tokens",
        "attention_norm": "input_layernorm",
        "query": "self_attn.q_proj",
        "key": "self_attn.k_proj",
        "value": "self_attn.v_proj",
        "query_norm": "self_attn.q_norm",
        "key_norm": "self_attn.k_norm",
        "out": "self_attn.o_proj",
        "mlp_norm": "post_attention_layernorm",
        "gate": "mlp.gate_proj",
        "up": "mlp.up_proj",
        "down": "mlp.down_proj",
        "final_norm": "norm",
        "unembedding": "lm_head",
    },
    skipped=("self_attn.rotary_emb.inv_freq",),
)
