"""What a model is asked, and what it answers."""

import weakref
from collections.abc import Callable
from typing import NamedTuple

from ..arrays import Floats, Tokens
from ..edits.resolved import INTACT, Edits


class Context(NamedTuple):
    """A text so far, and the edits in force. It decides the next token's logits, bit for bit."""

    tokens: Tokens
    edits: Edits = INTACT

    def until(self, position: int) -> "Context":
        return Context(self.tokens[:position], self.edits)


class Prediction:
    """The logits for one next token. It is small: once nobody else holds them, they are computed again on demand."""

    __slots__ = ("_compute", "_held")

    def __init__(self, compute: Callable[[], Floats], logits: Floats | None = None) -> None:
        """`compute` must be quick, and safe to call from any thread."""
        self._compute = compute
        self._held: Callable[[], Floats | None] = lambda: None
        if logits is not None:
            self._hold(logits)

    def _hold(self, logits: Floats) -> Floats:
        logits.flags.writeable = False  # every run that passes this way shares them
        self._held = weakref.ref(logits)
        return logits

    @property
    def logits(self) -> Floats:
        logits = self._held()
        return self._hold(self._compute()) if logits is None else logits


def shared_length(a: Tokens, b: Tokens) -> int:
    """How many tokens two texts have in common from their start."""
    shorter = min(len(a), len(b))
    if a[:shorter] == b[:shorter]:
        return shorter
    return next(at for at in range(shorter) if a[at] != b[at])
