"""Qwen 2 is Llama with biases on queries, keys and values. Qwen 3 normalises each head's query and key instead."""

from dataclasses import replace

from ....transformer.config import Config
from ..fields import Fields
from .family import ATTENTION, QKV, sliding_layers, with_windows
from .llama import LLAMA, llama


def _qwen(f: Fields, head_size: int | None) -> Config:
    config = llama(f, 32768, head_size)
    window = f.window(4096) if f.flag("use_sliding_window", False) else None
    first = f.get("max_window_layers", 28)
    if not isinstance(first, int):
        raise f.refusal("max_window_layers", "it must be a whole number")
    sliding = sliding_layers(f, [window is not None and layer >= first for layer in range(config.layers)])
    if any(sliding) and window is None:
        raise f.refusal("layer_types", "use_sliding_window and sliding_window give it no window")
    return with_windows(config, window, sliding)


def qwen2(f: Fields) -> Config:
    return replace(_qwen(f, None), biases=frozenset(QKV))


def qwen3(f: Fields) -> Config:
    config = _qwen(f, 128)
    return replace(config, head_norm=True, biases=config.biases & ATTENTION)


QWEN2 = replace(LLAMA, config=qwen2)
QWEN3 = replace(LLAMA, config=qwen3)
