"""GPT-NeoX, as in Pythia: attention and the feed-forward part side by side, and only a part of each head rotates."""

from dataclasses import replace

from ....transformer.config import Config
from ..fields import Fields
from .family import ATTENTION, MLP, QKV, Family, common_config


def gpt_neox(f: Fields) -> Config:
    heads = f.count("num_attention_heads")
    head_size = f.quotient("hidden_size", heads)
    return replace(
        common_config(f, heads, head_size, 2048),
        activation=f.activation("hidden_act", "gelu"),
        centred_norm=True,
        epsilon=f.number("layer_norm_eps", 1e-5),
        parallel=f.flag("use_parallel_residual", True),
        rotary=f.rotary(
            head_size, f.number("rotary_emb_base", 1e4), f.number("rotary_pct", 0.25), partial=True
        ).frequencies,
        biases=ATTENTION | MLP if f.flag("attention_bias", True) else MLP,
    )


GPT_NEOX = Family(
    gpt_neox,
    prefixes=("gpt_neox.",),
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
)
