"""Typed reading of a config.json, with the defaults that transformers gives absent fields."""

import json
import math
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats
from ...errors import LabError, excerpt

ACTIVATION_NAMES = {
    "gelu_new": "gelu_tanh",
    "gelu_fast": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "gelu": "gelu",
    "relu": "relu",
    "silu": "silu",
    "swish": "silu",
}


def _is_modest(value: Any) -> bool:
    """A number above 0, and so far within the range of float32 that the product of two is too."""
    return type(value) in (int, float) and 1e-18 < value < 1e18


class Rotary(NamedTuple):
    frequencies: tuple[float, ...]  # of each rotating pair
    scale: float = 1  # of the cosine and the sine
    reach: int | None = None  # past so many positions, the model would change its frequencies


class Fields:
    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values

    def get(self, name: str, default: Any = None) -> Any:
        return default if self.values.get(name) is None else self.values[name]

    def with_defaults(self, **defaults: Any) -> "Fields":
        return Fields(defaults | self.values)

    def within(self, name: str) -> "Fields":
        """Those of a part of the model, if the config has such a section."""
        return Fields(self.values[name]) if isinstance(self.get(name), dict) else self

    def window(self, default: int | None) -> int | None:
        """The default holds only if the field is absent. If it is null, there is no window."""
        return None if self.values.get("sliding_window", default) is None else self.count("sliding_window", default)

    def refusal(self, name: str, reason: str) -> LabError:
        return LabError(f"The model's config sets {name} to {excerpt(json.dumps(self.get(name)))[1:-1]}: {reason}.")

    def count(self, name: str, default: int | None = None, most: int = 2**24) -> int:
        value = self.get(name, default)
        if type(value) is not int or not 0 < value <= most:
            raise self.refusal(name, f"it must be a whole number from 1 to {most:,}")
        return value

    def number(self, name: str, default: float | None = None) -> float:
        value = self.get(name, default)
        if not _is_modest(value):
            raise self.refusal(name, "it must be a number above 0")
        return float(value)

    def flag(self, name: str, default: bool) -> bool:
        return bool(self.get(name, default))

    def quotient(self, name: str, divisor: int) -> int:
        if self.count(name) % divisor:
            raise self.refusal(name, f"it must be a multiple of {divisor}")
        return self.count(name) // divisor

    def activation(self, name: str, default: str) -> str:
        if str(self.get(name, default)) not in ACTIVATION_NAMES:
            raise self.refusal(name, f"only {', '.join(ACTIVATION_NAMES)} are supported")
        return ACTIVATION_NAMES[self.get(name, default)]

    def rotary(self, head_size: int, base: float, fraction: float, partial: bool = False) -> Rotary:
        """From the fields of transformers 4 or 5."""
        name = "rope_scaling" if self.get("rope_scaling") else "rope_parameters"
        given = self.get(name, {})
        if not isinstance(given, dict) or any(isinstance(value, dict) for value in given.values()):
            raise self.refusal(name, "only one set of rotary settings for all layers is supported")
        rope = Fields({"rope_theta": base, "partial_rotary_factor": fraction, **given})
        size = int(head_size * rope.number("partial_rotary_factor"))
        if not 2 <= size <= head_size or size % 2 or (size < head_size and not partial):
            raise rope.refusal("partial_rotary_factor", f"this family cannot rotate {size} of {head_size} channels")
        powers = rope.number("rope_theta") ** (np.arange(0, size, 2, dtype=np.float32) / size).astype(float)
        frequencies = 1 / powers.astype(np.float32)
        kind = "rope_type" if "rope_type" in given else "type"
        match rope.get(kind, "default"):
            case "default":
                pass
            case "linear":
                frequencies /= rope.number("factor")
            case "llama3":  # slow pairs are slowed further, fast ones left alone, with a ramp between
                trained = rope.number("original_max_position_embeddings", self.get("max_position_embeddings"))
                low = rope.number("low_freq_factor")
                high = rope.number("high_freq_factor")
                ramp = np.interp(trained * frequencies / (2 * math.pi), (low, high), (0, 1))
                frequencies *= ramp + (1 - ramp) / rope.number("factor")
            case "longrope" | "su" if "short_factor" in given:
                return self._long_rope(rope, frequencies)
            case _:
                raise rope.refusal(kind, f"in {name}, only default, linear, llama3 and longrope are supported")
        return Rotary(tuple(frequencies.tolist()))

    def _long_rope(self, rope: "Fields", frequencies: Floats) -> Rotary:
        """Each pair has a divisor of its own. Those for long texts are never used, since the window ends before."""
        divisors = rope.get("short_factor")
        name = "original_max_position_embeddings"
        are_numbers = isinstance(divisors, list) and all(map(_is_modest, divisors))
        if not are_numbers or len(divisors) != len(frequencies):
            raise rope.refusal("short_factor", f"it must be {len(frequencies)} numbers above 0")
        trained = self.count(name, rope.get(name))
        factor = rope.number("factor", self.number("max_position_embeddings", trained) / trained)
        scale = math.sqrt(1 + math.log(factor) / math.log(trained)) if factor > 1 and trained > 1 else 1
        divided = frequencies / np.array(divisors, np.float32)
        return Rotary(tuple(divided.tolist()), rope.number("attention_factor", scale), trained)
