"""A stretch of the prompt whose share of the attention is measured."""

from dataclasses import dataclass

from ..arrays import Floats


@dataclass(frozen=True)
class Focus:
    name: str
    start: int
    stop: int
    skips_first: bool = False  # the first token counts for no measure


def share(rows: Floats, focus: Focus) -> Floats:
    """Rows of attention [..., S] give [...]."""
    total: Floats = rows[..., focus.start : focus.stop].sum(-1)
    return total
