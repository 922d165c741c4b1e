"""SmolLM3 is Llama with no rotation in every fourth layer, which so knows no positions."""

from dataclasses import replace

from ....transformer.config import Config, LayerKind
from ..fields import Fields
from .family import sliding_layers
from .llama import LLAMA, llama


def smollm3(f: Fields) -> Config:
    config = llama(f.with_defaults(num_key_value_heads=4, rope_theta=2e6, tie_word_embeddings=True), 32768)
    every = f.count("no_rope_layer_interval", 4)
    # Despite the name, 1 means that the layer rotates.
    rotates = f.get("no_rope_layers", [(layer + 1) % every != 0 for layer in range(config.layers)])
    if not isinstance(rotates, list) or len(rotates) < config.layers:
        raise f.refusal("no_rope_layers", f"it needs an entry for each of the {config.layers} layers")
    rotates = rotates[: config.layers]
    window = f.window(None) if f.flag("use_sliding_window", False) else None
    sliding = sliding_layers(f, [window is not None and not turns for turns in rotates])
    kinds = (
        LayerKind(config.rotary if turns else (), f.window(None) if slides else None)
        for turns, slides in zip(rotates, sliding, strict=True)
    )
    return replace(config, layer_kinds=tuple(kinds))


SMOLLM3 = replace(LLAMA, config=smollm3)
