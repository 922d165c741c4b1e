"""Mistral is Llama with a sliding window in every layer."""

from dataclasses import replace

from ....transformer.config import Config
from ..fields import Fields
from .family import with_windows
from .llama import LLAMA, llama


def mistral(f: Fields) -> Config:
    if f.get("layer_types") is not None:
        raise f.refusal("layer_types", "Mistral has the same kind of attention in every layer")
    config = replace(llama(f.with_defaults(num_key_value_heads=8), 131072), biases=frozenset())
    return with_windows(config, f.window(4096), [True] * config.layers)


MISTRAL = replace(LLAMA, config=mistral)
