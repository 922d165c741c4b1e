"""One prompt with each head off in turn."""

from collections.abc import Sequence

from ..generation.experiment import Experiment
from ..transformer.config import Head


def each_head_off(base: Experiment, heads: Sequence[Head]) -> list[Experiment]:
    """With all whole heads on, and then without each of these. Other edits stay."""
    others = frozenset(site for site in base.off if not isinstance(site, Head))
    return [base.having(off=others), *(base.having(off=others | {head}) for head in heads)]
