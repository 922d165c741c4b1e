"""Two models read the same text: where do their predictions part?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Flags, Floats, Tokens, log_softmax
from ..edits.resolved import INTACT, Edits
from ..errors import LabError, excerpt
from ..generation.resolving import framed
from ..models.model import Model, check_unicode
from ..models.prediction import Context
from ..sampling.settings import Knob
from ..work import Work, finish, part_of
from .scoring import ROWS_AT_ONCE, check_scorable, kl, logits_along, perplexity

MAX_CHARACTERS = 2_000_000
USUAL_WINDOW = 1024
WINDOW = Knob("window", "window", 4, 8192, (), "read a long text in pieces of so many tokens", whole=True)


def finite(value: float) -> float | None:
    """A model that counts words gives some tokens no chance at all, and JSON has no infinity."""
    return float(value) if math.isfinite(value) else None


@dataclass(frozen=True, eq=False)
class Diff:
    """Each array has an entry for every token but the first, which nothing predicts."""

    ids: Tokens = field(repr=False)
    tokens: tuple[str, ...] = field(repr=False)
    log_p: Floats = field(repr=False)
    log_p_other: Floats = field(repr=False)
    kl: Floats = field(repr=False)  # KL(first ‖ other) in nats, over the whole vocabulary
    agrees: Flags = field(repr=False)  # the two have the same likeliest token
    window: int | None = None  # if the text was read in pieces

    @property
    def p(self) -> Floats:
        return np.exp(self.log_p)

    @property
    def p_other(self) -> Floats:
        return np.exp(self.log_p_other)

    @property
    def mean_kl(self) -> float:
        return float(self.kl.mean())

    @property
    def same_top(self) -> float:
        return float(self.agrees.mean())

    @property
    def perplexity(self) -> float:
        return perplexity(self.log_p)

    @property
    def perplexity_other(self) -> float:
        return perplexity(self.log_p_other)

    def figures(self) -> list[dict[str, float | None]]:
        """For JSON and tables, an entry for each position. The first has no figures, and an infinite KL is None."""
        known = zip(self.p.tolist(), self.p_other.tolist(), map(finite, self.kl.tolist()), strict=True)
        return [{"p": p, "p_other": p_other, "kl": nats} for p, p_other, nats in [(None, None, None), *known]]

    def largest(self, count: int) -> list[int]:
        """The positions of the tokens whose predictions differ most."""
        return [int(at) + 1 for at in np.argsort(-self.kl, kind="stable")[:count]]


def check_same_vocabulary(model: Model, other: Model) -> None:
    cannot = f"{model.name} and {other.name} cannot be compared, since their vocabularies differ:"
    if model.vocabulary != other.vocabulary:
        raise LabError(f"{cannot} one has {model.vocabulary:,} tokens and the other {other.vocabulary:,}.")
    for token, (own, theirs) in enumerate(zip(model.spellings(), other.spellings(), strict=True)):
        if own != theirs and None not in (own, theirs) and model.label(token) != other.label(token):
            spelt = f"{excerpt(model.label(token))} in one and {excerpt(other.label(token))} in the other"
            raise LabError(f"{cannot} id {token} is {spelt}.")


def _pieces(model: Model, ids: Tokens, window: int) -> Iterator[tuple[Tokens, int]]:
    """Each begins with the last token of the one before, after the start token if the text has one.

    With each comes the number of its predictions that do not count.
    """
    opening = ids[:1] if ids[0] == model.start_token else ()
    yield ids[: window + 1], 0
    for first in range(window, len(ids) - 1, window - len(opening)):
        yield opening + ids[first : first + window + 1 - len(opening)], len(opening)


def _compared(logits: Floats, other_logits: Floats, following: Tokens) -> Floats:
    """[4, rows]: the figures of a `Diff`."""
    own, other = (log_softmax(each.astype(np.float64)) for each in (logits, other_logits))
    taken = np.arange(len(own)), np.array(following)
    return np.array([own[taken], other[taken], kl(own, other), own.argmax(-1) == other.argmax(-1)])


def _diffing_piece(model: Model, other: Model, context: Context) -> Work[Floats]:
    inputs = context.until(-1)
    figures = []
    own_blocks = yield from part_of(logits_along(model, inputs), 0, 3)
    other_blocks = yield from part_of(logits_along(other, Context(inputs.tokens)), 1, 3)
    done = 0
    for own, theirs in zip(own_blocks, other_blocks, strict=True):
        for first in range(0, len(own), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            figures.append(_compared(own[rows], theirs[rows], context.tokens[done + 1 : done + 1 + len(own)][rows]))
        done += len(own)
        yield (2 + done / len(inputs.tokens)) / 3
    return np.concatenate(figures, axis=1)


def diffing(model: Model, other: Model, ids: Tokens, edits: Edits = INTACT, window: int | None = None) -> Work[Diff]:
    """The edits act on the first model. A text that does not fit both models' windows is read in pieces."""
    check_scorable(model, ids, edits)
    most = min(model.context, other.context)
    if window is not None:
        WINDOW.check(window)
    usual = most if len(ids) - 1 <= most else USUAL_WINDOW
    window = min(window or usual, most)
    pieces = list(_pieces(model, ids, window))
    figures = []
    if len(pieces) > 1 and (edits.hidden or edits.patched or any(site.positions for site in edits.off)):
        raise LabError(f"The text is read in pieces of {window:,} tokens, so an edit cannot name its positions.")
    for index, (piece, skipped) in enumerate(pieces):
        comparing = _diffing_piece(model, other, Context(piece, edits))
        figures.append((yield from part_of(comparing, index, len(pieces)))[:, skipped:])
    log_p, log_p_other, nats, agrees = np.concatenate(figures, axis=1)
    tokens = tuple(map(model.label, ids))
    return Diff(ids, tokens, log_p, log_p_other, nats, agrees > 0, window if len(pieces) > 1 else None)


def text_to_diff(model: Model, text: str, settings: dict[str, Any]) -> tuple[Tokens, Edits]:
    """The text is fed as it stands, at any length, unless it is a conversation."""
    if len(text) > MAX_CHARACTERS:
        raise LabError(f"The text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    check_unicode(text)
    text, framing, edits = framed(model, text, settings, whole=True)
    if framing.chat:
        return model.read(text, framing).ids, edits
    if framing.bos and model.start_token is None:
        raise LabError(f"{model.name} has no start token.")
    return model.frame(text, framing).ids, edits


def diff(model: Model, other: Model, text: str = "", *, window: int | None = None, **settings: Any) -> Diff:
    """How two models' predictions differ along a text. `settings` are an `Experiment`'s fields, for the first."""
    check_same_vocabulary(model, other)
    return finish(diffing(model, other, *text_to_diff(model, text, settings), window))
