"""A family is a table: its config fields and its tensor names, in the terms of the one transformer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ....transformer.config import Config, LayerKind
from ..fields import Fields

MAX_CONTEXT = 8192  # the cache of a longer text, and the wait for it, are past what a CPU makes pleasant
MAX_LAYERS = 256
QKV = ("query", "key", "value")
ATTENTION = frozenset({*QKV, "out"})
MLP = frozenset({"gate", "up", "down"})
SLIDING, FULL = "sliding_attention", "full_attention"


@dataclass(frozen=True)
class Family:
    config: Callable[[Fields], Config]
    prefixes: tuple[str, ...]  # each in turn is taken off a stored name that starts with it
    layer: str  # how the names of a layer's tensors begin
    names: dict[str, str]  # ours to theirs. Parts with the same stored name are fused in one tensor, in this order
    skipped: tuple[str, ...] = ()  # stored in each layer, but no weights
    foreign: tuple[str, ...] = ()  # how the names of the tensors for pictures begin
    inputs_first: bool = False  # a layer's matrices are stored [in, out] and not [out, in]
    fused_by_head: bool = False  # the fused projection is [heads, 3, size] and not [3, heads, size]
    interleaved: bool = False  # in queries and keys, the two channels of a rotating pair are neighbours
    gain_offset: float = 0  # is added to every norm's stored gain


def common_config(f: Fields, kv_heads: int, head_size: int, context: int) -> Config:
    """The fields that all families but GPT-2 name alike."""
    f.quotient("num_attention_heads", kv_heads)
    return Config(
        vocabulary=f.count("vocab_size"),
        context=min(f.count("max_position_embeddings", context, 2**40), MAX_CONTEXT),
        width=f.count("hidden_size"),
        layers=f.count("num_hidden_layers", most=MAX_LAYERS),
        heads=f.count("num_attention_heads"),
        kv_heads=kv_heads,
        head_size=head_size,
        mlp_width=f.count("intermediate_size"),
        tied=f.flag("tie_word_embeddings", False),
    )


def sliding_layers(f: Fields, usual: Sequence[bool]) -> list[bool]:
    """Which layers have a window: as `layer_types` says, if it is there."""
    kinds = f.get("layer_types")
    if kinds is None:
        return list(usual)
    if not isinstance(kinds, list) or len(kinds) != len(usual) or any(kind not in (SLIDING, FULL) for kind in kinds):
        raise f.refusal("layer_types", f"each of the {len(usual)} layers must be {FULL} or {SLIDING}")
    return [kind == SLIDING for kind in kinds]


def with_windows(config: Config, window: int | None, sliding: Sequence[bool]) -> Config:
    return replace(
        config, layer_kinds=tuple(LayerKind(config.rotary, window if slides else None) for slides in sliding)
    )
