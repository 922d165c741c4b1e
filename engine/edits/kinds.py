"""The edits as a user writes them. They are frozen, and know no model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

from ..errors import LabError, excerpt
from ..transformer.sites import Site, parse_positions, parse_site, positions_name

ABLATIONS = ("zero", "mean")
SPANS = ("question", "system")
MAX_STRENGTH = 1000


@dataclass(frozen=True, init=False)
class Patch:
    """Put in, at a site, the values that another prompt has there."""

    site: Site
    source: str

    def __init__(self, site: str | Site, source: str) -> None:
        if not isinstance(source, str):
            raise LabError("A patch takes its values from a text.")
        object.__setattr__(self, "site", parse_site(str(site)))
        object.__setattr__(self, "source", source)


@dataclass(frozen=True, init=False)
class Steer:
    """Add strength × (the stream of `towards` − that of `against`) to the stream that enters a layer."""

    towards: tuple[str, ...]  # several texts give their mean
    against: tuple[str, ...]
    layer: int | None  # None for the middle one
    strength: float

    def __init__(
        self, towards: str | Iterable[str], against: str | Iterable[str], layer: int | None = None, strength: float = 1
    ) -> None:
        for name, given in (("towards", towards), ("against", against)):
            texts = (given,) if isinstance(given, str) else tuple(given)
            if not texts or not all(isinstance(text, str) and text for text in texts):
                raise LabError("Steering needs a text to go towards and one to go against, and neither may be empty.")
            object.__setattr__(self, name, texts)
        if sorted(self.towards) == sorted(self.against):
            raise LabError("Steering towards and against the same text changes nothing.")
        if not (isinstance(strength, Real) and math.fabs(strength) <= MAX_STRENGTH):
            raise LabError(f"The strength must be a number from {-MAX_STRENGTH} to {MAX_STRENGTH}, not {strength}.")
        if not isinstance(layer, int | None):
            raise LabError(f"A layer is a whole number, not {excerpt(str(layer))}.")
        object.__setattr__(self, "layer", layer)
        object.__setattr__(self, "strength", float(strength))


@dataclass(frozen=True, init=False)
class Hide:
    """No head may look at some positions from any later one: "3-4", "question" or "system".

    "question:4" hides it only once the answer has 4 tokens.
    """

    span: range | str
    after: int | None

    def __init__(self, name: str | int) -> None:
        span, colon, after = str(name).strip().lower().partition(":")
        if not (span in SPANS or span[:1].isdecimal()) or (colon and not (after.isdecimal() and len(after) < 10)):
            raise LabError(f"Cannot hide {excerpt(str(name))}. Write positions such as 3-4, or {' or '.join(SPANS)}.")
        object.__setattr__(self, "span", span if span in SPANS else parse_positions(span))
        object.__setattr__(self, "after", int(after) if colon else None)

    def __str__(self) -> str:
        span = self.span if isinstance(self.span, str) else positions_name(self.span)
        return span if self.after is None else f"{span}:{self.after}"


def parse_hidden(names: str | Hide | Iterable[str | Hide]) -> tuple[Hide, ...]:
    text = str(names) if isinstance(names, str | Hide | int) else " ".join(map(str, names))
    return tuple(dict.fromkeys(map(Hide, text.replace(",", " ").split())))
