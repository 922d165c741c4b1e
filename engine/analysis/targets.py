"""The token that an analysis follows, and the ways in which people name it."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, log_softmax
from ..errors import LabError, excerpt
from ..models.model import Model, check_unicode
from ..transformer.forward import unembed
from ..transformer.weights import Transformer

QUOTED = re.compile(r"""['"‘“](.+)['"’”]""", re.DOTALL)


@dataclass(frozen=True)
class Target:
    """What is measured: one token's log-probability, or its logit less that of another."""

    token: int
    versus: int | None = None

    def __post_init__(self) -> None:
        if self.token == self.versus:
            raise LabError("The target and the token that it is set against are the same.")

    @classmethod
    def named(cls, model: Model, token: str, versus: str | None = None) -> "Target":
        return cls(single_token(model, token), None if versus is None else single_token(model, versus))

    def measure(self, logits: Floats) -> Floats:
        if self.versus is None:
            return log_softmax(logits)[..., self.token]
        return logits[..., self.token] - logits[..., self.versus]

    def read(self, net: Transformer, streams: Floats) -> Floats:
        """The measure of final streams [B, W]. A difference needs only two rows of the output matrix."""
        if self.versus is None:
            return self.measure(unembed(net, streams))
        two_rows = net.unembedding.only(np.array([self.token, self.versus]))
        return Target(0, 1).measure(net.ops.project(net.ops.normalise(streams, net.final_norm), two_rows))

    def in_words(self, model: Model) -> str:
        if self.versus is None:
            return f"log-probability of '{model.label(self.token)}'"
        return f"logit of '{model.label(self.token)}' less '{model.label(self.versus)}'"


def _token_named(model: Model, text: str) -> int | None:
    check_unicode(text)
    if not (by_id := re.fullmatch(r"<id (\d{1,9})>", text)):
        return model.token_spelt(text)
    if int(by_id[1]) >= model.vocabulary:
        raise LabError(f"{model.name} has no token {by_id[1]}. Its ids are 0 to {model.vocabulary - 1}.")
    return int(by_id[1])


def _pieces(model: Model, text: str) -> str:
    return ", ".join(excerpt(model.label(token)) for token in model.encode(text)[:6]) or "nothing"


def single_token(model: Model, text: str) -> int:
    """The token that is spelt exactly so, such as " Mary", or named as "<id 5335>"."""
    token = _token_named(model, text)
    if token is None:
        raise LabError(
            f"{excerpt(text)} is not one token, as a target must be. It is cut into: {_pieces(model, text)}."
        )
    return token


def spelling(model: Model, token: int) -> str:
    """The inverse of `single_token`."""
    label = model.label(token)
    return label if label.isprintable() and model.token_spelt(label) == token else f"<id {token}>"


def token_meant(model: Model, typed: str, before: str) -> tuple[int, str]:
    """From a form or a table, where a space at the start cannot be seen. A remark says if only a part is followed.

    A word gets the space that it would have after the text `before`. A text in quotes is taken as it stands.
    """
    if quoted := QUOTED.fullmatch(typed.strip()):
        text = quoted[1]
    else:
        text = f" {typed}" if _needs_space(model, typed, before) else typed
    if (token := _token_named(model, text)) is not None:
        return token, ""
    if not (ids := model.encode(text)):
        raise LabError(f"{excerpt(text)} gives no token.")
    first = excerpt(model.label(ids[0]))
    return ids[0], f"{excerpt(text)} is {len(ids)} tokens: {_pieces(model, text)}. The first, {first}, is followed."


def _needs_space(model: Model, word: str, before: str) -> bool:
    """Only where the tokenizer joins a space to the word after it, and the script puts spaces between words."""
    if not (word[:1].isalnum() and before[-1:].strip()) or before.endswith(("(", "[", "-", "/")):
        return False
    if not model.joins_spaces or unicodedata.east_asian_width(word[0]) == "W":
        return False
    return model.label(model.encode(f" {word}")[0]) != " "  # as before a digit


def check_versus(target: str | None, versus: str | None) -> None:
    if target is None and versus is not None:
        raise LabError("versus needs a target to be set against.")
