"""Each family as a table: its config fields and its tensor names, in the terms of the one transformer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ...transformer.config import Config
from .fields import Fields

MAX_CONTEXT = 8192  # the cache of a longer text, and the wait for it, are past what a CPU makes pleasant
MAX_LAYERS = 256
QKV = frozenset({"query", "key", "value"})
ATTENTION, MLP = QKV | {"out"}, frozenset({"gate", "up", "down"})


@dataclass(frozen=True)
class Family:
    config: Callable[[Fields], Config]
    prefix: str  # stored names come with or without it
    layer: str  # how the names of a layer's tensors begin
    names: dict[str, str]  # ours to theirs. Parts with the same stored name are fused in one tensor
    skipped: tuple[str, ...]  # stored in each layer, but no weights
    inputs_first: bool = False  # a layer's matrices are stored [in, out] and not [out, in]
    fused_by_head: bool = False  # the fused projection is [heads, 3, size] and not [3, heads, size]


def gpt2(f: Fields) -> Config:
    heads, width = f.count("n_head", 12), f.count("n_embd")
    return Config(
        vocabulary=f.count("vocab_size", 50257),
        context=f.count("n_positions", 1024),
        width=width,
        layers=f.count("n_layer", 12, MAX_LAYERS),
        heads=heads,
        groups=heads,
        head_size=f.quotient("n_embd", heads),
        mlp_width=f.count("n_inner", 4 * width),
        activation=f.activation("activation_function", "gelu_new"),
        centred_norm=True,
        epsilon=f.number("layer_norm_epsilon", 1e-5),
        biases=ATTENTION | MLP,
        tied=f.flag("tie_word_embeddings", True),
        scaled=f.flag("scale_attn_weights", True),
        scaled_by_layer=f.flag("scale_attn_by_inverse_layer_idx", False),
    )


def _common(f: Fields, groups: int, head_size: int, context: int) -> Config:
    f.quotient("num_attention_heads", groups)
    return Config(
        vocabulary=f.count("vocab_size"),
        context=min(f.count("max_position_embeddings", context, 2**40), MAX_CONTEXT),
        width=f.count("hidden_size"),
        layers=f.count("num_hidden_layers", most=MAX_LAYERS),
        heads=f.count("num_attention_heads"),
        groups=groups,
        head_size=head_size,
        mlp_width=f.count("intermediate_size"),
        tied=f.flag("tie_word_embeddings", False),
    )


def llama(f: Fields, context: int = 2048, head_size: int | None = None) -> Config:
    heads = f.count("num_attention_heads")
    head_size = f.count("head_dim", head_size or f.count("hidden_size") // heads)
    biases = [*(ATTENTION if f.flag("attention_bias", False) else ()), *(MLP if f.flag("mlp_bias", False) else ())]
    return replace(
        _common(f, f.count("num_key_value_heads", heads), head_size, context),
        activation=f.activation("hidden_act", "silu"),
        gated=True,
        epsilon=f.number("rms_norm_eps", 1e-6),
        rotary=f.rotary(head_size, f.number("rope_theta", 1e4), f.number("partial_rotary_factor", 1)),
        biases=frozenset(biases),
    )


def _qwen(f: Fields, head_size: int | None) -> Config:
    config = llama(f, 32768, head_size)
    window = f.values.get("sliding_window", 4096) if f.flag("use_sliding_window", False) else None
    sliding = f.get("layer_types") is None and config.layers > f.get("max_window_layers", 28)
    if window is not None and (sliding or "sliding_attention" in f.get("layer_types", ())):
        raise f.refusal("use_sliding_window", "a sliding_window is not supported")
    if set(f.get("layer_types", ())) - {"full_attention"}:
        raise f.refusal("layer_types", "only full_attention is supported, not a sliding_window")
    return config


def qwen2(f: Fields) -> Config:
    return replace(_qwen(f, None), biases=QKV)


def qwen3(f: Fields) -> Config:
    config = _qwen(f, 128)
    return replace(config, head_norm=True, biases=config.biases & ATTENTION)


def gpt_neox(f: Fields) -> Config:
    heads = f.count("num_attention_heads")
    head_size = f.quotient("hidden_size", heads)
    return replace(
        _common(f, heads, head_size, 2048),
        activation=f.activation("hidden_act", "gelu"),
        centred_norm=True,
        epsilon=f.number("layer_norm_eps", 1e-5),
        parallel=f.flag("use_parallel_residual", True),
        rotary=f.rotary(head_size, f.number("rotary_emb_base", 1e4), f.number("rotary_pct", 0.25), partial=True),
        biases=ATTENTION | MLP if f.flag("attention_bias", True) else MLP,
    )


LLAMA = Family(
    llama,
    prefix="model.",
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
FAMILIES = {
    "gpt2": Family(
        gpt2,
        prefix="transformer.",
        layer="h",
        names={
            "embedding": "wte",
            "positions": "wpe",
            "attention_norm": "ln_1",
            **dict.fromkeys(QKV, "attn.c_attn"),
            "out": "attn.c_proj",
            "mlp_norm": "ln_2",
            "up": "mlp.c_fc",
            "down": "mlp.c_proj",
            "final_norm": "ln_f",
            "unembedding": "lm_head",
        },
        skipped=("attn.bias", "attn.masked_bias"),
        inputs_first=True,
    ),
    "llama": LLAMA,
    "qwen2": replace(LLAMA, config=qwen2),
    "qwen3": replace(LLAMA, config=qwen3),
    "gpt_neox": Family(
        gpt_neox,
        prefix="gpt_neox.",
        layer="layers",
        names={
            "embedding": "embed_in",
            "attention_norm": "input_layernorm",
            **dict.fromkeys(QKV, "attention.query_key_value"),
            "out": "attention.dense",
            "mlp_norm": "post_attention_layernorm",
            "up": "mlp.dense_h_to_4h",
            "down": "mlp.dense_4h_to_h",
            "final_norm": "final_layer_norm",
            "unembedding": "lm_head",
        },
        skipped=("attention.bias", "attention.masked_bias", "attention.rotary_emb.inv_freq"),
        fused_by_head=True,
    ),
}
REFUSED = {
    "quantization_config": "quantised weights are not supported; use the float version",
    "pruned_heads": "pruned models are not supported",
    "add_cross_attention": "cross-attention is not supported",
    "rope_interleaved": "interleaved rotation is not supported",
}


def interpret(values: dict[str, Any]) -> tuple[Family, Config]:
    fields = Fields(values)
    family = FAMILIES.get(str(fields.get("model_type")))
    if family is None:
        raise fields.refusal("model_type", f"the families supported are {', '.join(FAMILIES)}")
    for name, reason in REFUSED.items():
        if fields.get(name):
            raise fields.refusal(name, reason)
    return family, family.config(fields)
