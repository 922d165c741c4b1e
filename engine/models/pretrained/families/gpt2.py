"""GPT-2: learned positions, layer norm, and biases everywhere."""

from ....transformer.config import Config
from ..fields import Fields
from .family import ATTENTION, MAX_LAYERS, MLP, QKV, Family


def gpt2(f: Fields) -> Config:
    heads, width = f.count("n_head", 12), f.count("n_embd")
    return Config(
        vocabulary=f.count("vocab_size", 50257),
        context=f.count("n_positions", 1024),
        width=width,
        layers=f.count("n_layer", 12, MAX_LAYERS),
        heads=heads,
        kv_heads=heads,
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


GPT2 = Family(
    gpt2,
    prefixes=("transformer.",),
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
)
