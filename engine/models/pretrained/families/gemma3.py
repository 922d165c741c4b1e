"""Gemma 3's text part. Each sublayer's output is normalised too, and five layers in six have a sliding window."""

from dataclasses import replace

from ....transformer.config import Config, LayerKind
from ..fields import Fields
from .family import ATTENTION, FULL, SLIDING, common_config, sliding_layers
from .llama import LLAMA

DEFAULTS = {  # published configs leave out whatever equals these
    "vocab_size": 262_208,
    "hidden_size": 2304,
    "intermediate_size": 9216,
    "num_hidden_layers": 26,
    "num_attention_heads": 8,
    "tie_word_embeddings": True,
}
REFUSED = ("final_logit_softcapping", "attn_logit_softcapping", "use_bidirectional_attention")


def _rotary(f: Fields, kind: str, head_size: int) -> tuple[float, ...]:
    """Each kind of layer has its own settings, in a new form or an old."""
    by_kind = f.get("rope_parameters", {})
    if not isinstance(by_kind, dict) or by_kind.keys() - {SLIDING, FULL}:
        raise f.refusal("rope_parameters", f"it must have settings for {FULL} and {SLIDING}")
    own = Fields(
        {"rope_parameters": by_kind.get(kind), "rope_scaling": f.get("rope_scaling") if kind == FULL else None}
    )
    base = f.number("rope_theta", 1e6) if kind == FULL else f.number("rope_local_base_freq", 1e4)
    return own.rotary(head_size, base, 1).frequencies


def gemma3(given: Fields) -> Config:
    f = given.within("text_config").with_defaults(**DEFAULTS)
    for name in REFUSED:
        if f.get(name):
            raise f.refusal(name, "that is not supported")
    head_size = f.count("head_dim", 256, most=4096)
    every = f.count("sliding_window_pattern", 6)
    config = common_config(f, f.count("num_key_value_heads", 4), head_size, 131072)
    full = LayerKind(_rotary(f, FULL, head_size))
    local = LayerKind(_rotary(f, SLIDING, head_size), f.window(4096))
    sliding = sliding_layers(f, [(layer + 1) % every != 0 for layer in range(config.layers)])
    return replace(
        config,
        activation=f.activation("hidden_activation", "gelu_pytorch_tanh"),
        gated=True,
        epsilon=f.number("rms_norm_eps", 1e-6),
        rotary=full.rotary,
        layer_kinds=tuple(local if slides else full for slides in sliding),
        biases=ATTENTION if f.flag("attention_bias", False) else frozenset(),
        head_norm=True,
        output_norms=True,
        embedding_scale=config.width**0.5,
        score_divisor=f.number("query_pre_attn_scalar", 256) ** 0.5,
    )


NORMS = {
    "attention_output_norm": "post_attention_layernorm",
    "mlp_norm": "pre_feedforward_layernorm",
    "mlp_output_norm": "post_feedforward_layernorm",
}
GEMMA3 = replace(
    LLAMA,
    config=gemma3,
    prefixes=("language_model.", "model.", "language_model."),  # the two come in either order
    names=LLAMA.names | NORMS,
    foreign=("vision_tower.", "multi_modal_projector."),
    gain_offset=1,
)
