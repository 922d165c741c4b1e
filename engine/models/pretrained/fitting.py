"""Whether a model fits in memory. That is asked before its weights are fetched, and again before they are read."""

from typing import Any

from ...errors import LabError
from ...memory_limits import available_address_space, available_memory
from ...transformer.config import Config
from ...transformer.weights import count_parameters

FIRST_TOKENS = 128  # a prompt and an answer. A longer text is checked when it comes
WORKING_BYTES = 200 * 10**6  # the compiler, the tokenizer and the predictions that are kept
WORKING_ADDRESSES = 600 * 10**6  # their libraries and their threads' heaps reserve more than they use


def announced_bytes(fields: dict[str, Any], config: Config) -> int:
    """The size of the weights, going by the config alone."""
    is_short = (fields.get("dtype") or fields.get("torch_dtype")) in ("float16", "bfloat16")
    return count_parameters(config) * (2 if is_short else 4)


def check_fits(name: str, config: Config, weight_bytes: int, is_mapped: bool, taken_bytes: int = 0) -> None:
    own = weight_bytes + FIRST_TOKENS * config.cached_bytes_per_token
    check_size(name, own, weight_bytes if is_mapped else 0, taken_bytes)


def check_size(name: str, own: int, mapped_bytes: int = 0, taken_bytes: int = 0) -> None:
    """Mapped weights could be read from the disk again for each token, but that would take minutes.

    `taken_bytes` are those of a model that stays open beside this one.
    """
    beside = " to stand beside the first model" if taken_bytes else ""
    addresses = available_address_space() + mapped_bytes
    for needed, free, what in (
        (own + WORKING_BYTES, max(available_memory() - taken_bytes, 0), "memory"),
        (own + WORKING_ADDRESSES, addresses, "address space (see ulimit)"),
    ):
        if needed > free:
            raise LabError(
                f"{name} is too large{beside}: it needs about {needed / 1e9:,.2f} GB of {what}, "
                f"and {free / 1e9:,.2f} GB is available. Choose a smaller model."
            )
