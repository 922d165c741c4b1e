"""The families that can be opened, by their `model_type`."""

from typing import Any

from ....transformer.config import Config
from ..fields import Fields
from .family import Family
from .gemma3 import GEMMA3
from .gpt2 import GPT2
from .gpt_neox import GPT_NEOX
from .llama import LLAMA
from .mistral import MISTRAL
from .phi3 import PHI3
from .qwen import QWEN2, QWEN3
from .smollm3 import SMOLLM3

FAMILIES = {
    "gpt2": GPT2,
    "gpt_neox": GPT_NEOX,
    "llama": LLAMA,
    "mistral": MISTRAL,
    "qwen2": QWEN2,
    "qwen3": QWEN3,
    "phi3": PHI3,
    "smollm3": SMOLLM3,
    "gemma3": GEMMA3,
    "gemma3_text": GEMMA3,
}
REFUSED = {
    "quantization_config": "such quantised weights are not supported; use the float version or a GGUF file",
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
