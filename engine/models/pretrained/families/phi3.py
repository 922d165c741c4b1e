"""Phi-3 and Phi-4 are Llama with fused matrices. Only a part of each head may rotate."""

from dataclasses import replace

from ....transformer.config import Config
from ..fields import Fields
from .family import QKV, with_windows
from .llama import LLAMA, llama


def phi3(f: Fields) -> Config:
    given = f.with_defaults(rms_norm_eps=1e-5)
    config = replace(llama(given, 4096, partial=True), biases=frozenset())
    return with_windows(config, f.window(None), [True] * config.layers)


FUSED = dict.fromkeys(QKV, "self_attn.qkv_proj") | dict.fromkeys(("gate", "up"), "mlp.gate_up_proj")
PHI3 = replace(LLAMA, config=phi3, names=LLAMA.names | FUSED)
