"""A GGUF header in the terms of a config.json, so that each family is interpreted in one place."""

from dataclasses import replace
from typing import Any

from ....errors import LabError, excerpt
from ....transformer.config import Config
from ..families import interpret
from ..families.family import FULL, QKV, SLIDING, Family
from .header import TYPES, Header

MODEL_TYPES = {name: name for name in ("llama", "qwen2", "qwen3", "phi3", "smollm3", "gemma3", "gpt2")} | {
    "gptneox": "gpt_neox"
}
INTERLEAVED = ("llama", "smollm3")  # Mistral is stored as llama
NAMES = {
    "embedding": "token_embd",
    "positions": "position_embd",
    "attention_norm": "attn_norm",
    "query": "attn_q",
    "key": "attn_k",
    "value": "attn_v",
    "query_norm": "attn_q_norm",
    "key_norm": "attn_k_norm",
    "out": "attn_output",
    "attention_output_norm": "post_attention_norm",
    "mlp_norm": "ffn_norm",
    "gate": "ffn_gate",
    "up": "ffn_up",
    "down": "ffn_down",
    "mlp_output_norm": "post_ffw_norm",
    "final_norm": "output_norm",
    "unembedding": "output",
}
FIELDS = {  # a key, after the architecture's name, and the fields that it stands for
    "context_length": ("max_position_embeddings", "n_positions"),
    "embedding_length": ("hidden_size", "n_embd"),
    "block_count": ("num_hidden_layers", "n_layer"),
    "feed_forward_length": ("intermediate_size", "n_inner"),
    "attention.head_count": ("num_attention_heads", "n_head"),
    "attention.head_count_kv": ("num_key_value_heads",),
    "attention.key_length": ("head_dim",),
    "attention.layer_norm_rms_epsilon": ("rms_norm_eps",),
    "attention.layer_norm_epsilon": ("layer_norm_eps", "layer_norm_epsilon"),
    "attention.rope_pattern": ("no_rope_layers",),
    "use_parallel_residual": ("use_parallel_residual",),
    "final_logit_softcapping": ("final_logit_softcapping",),
    "rope.freq_base": ("rope_theta", "rotary_emb_base"),
    "rope.global.freq_base": ("rope_theta",),  # Ollama's own names for Gemma
    "rope.local.freq_base": ("rope_local_base_freq",),
    "rope.freq_base_swa": ("rope_local_base_freq",),
}
REFUSED = {
    "expert_count": "is a mixture of experts",
    "pooling_type": "makes embeddings and no text",
    "attention.scale": "scales its attention in a way of its own",
}
ROTARY_DIVISORS = ("rope_freqs.weight", "rope_factors_short.weight")
GEMMA_1B, GEMMA_4B, GEMMA_12B, GEMMA_27B = 26, 34, 48, 62  # layers. Some of their settings are in no file


def _architecture(header: Header) -> str:
    name = str(header.metadata.get("general.architecture", ""))
    path = header.paths[0]
    if header.metadata.get("general.type") == "adapter" or "adapter.type" in header.metadata:
        raise LabError(f"{path} is an adapter, which holds only changes to another model. Merge the two first.")
    if name == "clip" or header.metadata.get("general.type") == "mmproj":
        raise LabError(f"{path} is only the vision part of a model. Open the larger file beside it.")
    if name not in MODEL_TYPES:
        raise LabError(f"{path} has the architecture {excerpt(name)}. Those supported are {', '.join(MODEL_TYPES)}.")
    for key, what in REFUSED.items():
        if header.metadata.get(f"{name}.{key}"):
            raise LabError(f"{path} {what} ({key}), which is not supported.")
    if "token_embd.weight" not in header.tensors:
        raise LabError(f"{path} holds no weights: it lacks the tensor token_embd.weight.")
    return name


def _check_types(header: Header, family: Family) -> None:
    own = (tensor for name, tensor in header.tensors.items() if not name.startswith(family.foreign))
    if others := sorted({tensor.kind for tensor in own} - set(TYPES.values())):
        raise LabError(
            f"{header.paths[0]} holds weights of the type {', '.join(others)}. Those supported are "
            f"{', '.join(TYPES.values())}, so take a file such as Q4_K_M or Q8_0."
        )


def _rotary_scaling(header: Header, own: dict[str, Any]) -> dict[str, Any] | None:
    if divisors := next((header.tensors[name] for name in ROTARY_DIVISORS if name in header.tensors), None):
        divisors.check(divisors.shape[-1:])
        is_long = divisors.name != ROTARY_DIVISORS[0]
        return {
            "rope_type": "longrope",
            "short_factor": divisors.read().tolist(),
            "attention_factor": own.get("rope.scaling.attn_factor", 1),
            "original_max_position_embeddings": own.get(
                "rope.scaling.original_context_length" if is_long else "context_length"
            ),
        }
    factor = own.get("rope.scaling.factor") or own.get("rope.scale_linear")
    kind = own.get("rope.scaling.type", "linear" if factor else "none")
    return None if kind == "none" else {"rope_type": kind, "factor": factor}


def _gemma_fields(fields: dict[str, Any], own: dict[str, Any], head_size: int) -> dict[str, Any]:
    layers = fields["num_hidden_layers"]
    window = fields["sliding_window"]
    pattern = own.get("attention.sliding_window_pattern")
    added: dict[str, Any] = {"query_pre_attn_scalar": head_size}
    if isinstance(pattern, list):
        added["layer_types"] = [SLIDING if slides else FULL for slides in pattern]
    else:
        added["sliding_window_pattern"] = pattern if window else 1
    if window and layers == GEMMA_27B:
        added["query_pre_attn_scalar"] = fields["hidden_size"] / fields["num_attention_heads"]
    if window and layers == GEMMA_1B:  # Ollama's file has a cap on the logits that the model never had
        added["final_logit_softcapping"] = None
    if window and layers in (GEMMA_4B, GEMMA_12B, GEMMA_27B) and not fields["rope_scaling"]:
        added["rope_scaling"] = {"rope_type": "linear", "factor": 8}
    return added


def config_fields(header: Header, architecture: str) -> dict[str, Any]:
    prefix = f"{architecture}."
    tensors = header.tensors
    own = {key.removeprefix(prefix): value for key, value in header.metadata.items() if key.startswith(prefix)}
    for key in ("block_count", "embedding_length", "attention.head_count"):
        if type(own.get(key)) is not int or own[key] < 1:
            raise LabError(f"{header.paths[0]} needs one whole number above 0 as {prefix}{key}.")
    fields = {field: own[key] for key, names in FIELDS.items() if key in own for field in names}
    fields.setdefault("num_key_value_heads", own["attention.head_count"])
    fields |= {
        "model_type": MODEL_TYPES[architecture],
        "vocab_size": tensors["token_embd.weight"].shape[0],
        "tie_word_embeddings": "output.weight" not in tensors,
        "attention_bias": "blk.0.attn_output.bias" in tensors,
        "mlp_bias": "blk.0.ffn_down.bias" in tensors,
        "sliding_window": own.get("attention.sliding_window") or None,
        "rope_scaling": _rotary_scaling(header, own),
    }
    head_size = own.get("attention.key_length", own["embedding_length"] // own["attention.head_count"])
    rotated = own.get("rope.dimension_count", head_size)
    if type(head_size) is not int or type(rotated) is not int or head_size < 1:
        raise LabError(f"{header.paths[0]} is damaged: the size of its heads is no whole number above 0.")
    # Half a channel more, so that rounding the product down gives the count back.
    fields["partial_rotary_factor"] = fields["rotary_pct"] = (rotated + 0.5) / head_size
    return fields | (_gemma_fields(fields, own, head_size) if architecture == "gemma3" else {})


def interpret_header(header: Header) -> tuple[Family, Config, str]:
    """Gives the family, its config and its `model_type`."""
    architecture = _architecture(header)
    fields = config_fields(header, architecture)
    try:
        family, config = interpret(fields)
    except LabError as error:
        raise LabError(f"{header.paths[0]}: {error}") from error
    names = dict(NAMES)
    if family.names["query"] == family.names["key"]:
        names |= dict.fromkeys(QKV, "attn_qkv")
    if family.names.get("gate") == family.names["up"]:
        names["gate"] = names["up"]
    stored = Family(family.config, (), "blk", names, foreign=("v.", "mm.", "rope_f"))
    stored = replace(stored, interleaved=architecture in INTERLEAVED)
    _check_types(header, stored)
    return stored, config, fields["model_type"]
