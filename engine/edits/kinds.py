"""The edits as a user writes them. They are frozen, and know no model."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ..errors import LabError, excerpt
from ..transformer.config import Head
from ..transformer.sites import Site, parse_positions, parse_site, parse_sites, positions_name, site_names

ABLATIONS = ("zero", "mean")
SPAN = re.compile(r"question|system|(system|user|assistant|tool)\d{1,4}")
MAX_STRENGTH = 1000


@dataclass(frozen=True, init=False)
class Patch:
    """Put in, at a site, the values that another prompt has there."""

    site: Site
    source: str
    after: str  # the answer so far, which follows the source
    at: int | None  # where the values start in the source, if not at the site's own first position

    def __init__(self, site: str | Site, source: str, after: str = "", at: int | None = None) -> None:
        if not (isinstance(source, str) and isinstance(after, str)):
            raise LabError("A patch takes its values from a text.")
        if at is not None and not (isinstance(at, int) and at >= 0):
            raise LabError(f"A position is a whole number from 0, not {excerpt(str(at))}.")
        for name, value in (("site", parse_site(str(site))), ("source", source), ("after", after), ("at", at)):
            object.__setattr__(self, name, value)

    def to_dict(self) -> dict[str, Any]:
        further = {name: value for name, value in (("after", self.after), ("at", self.at)) if value not in ("", None)}
        return {"site": str(self.site), "from": self.source, **further}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Patch":
        return cls(fields["site"], fields["from"], fields.get("after", ""), fields.get("at"))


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

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"towards": [*self.towards], "against": [*self.against]}


@dataclass(frozen=True, init=False)
class Hide:
    """No head may look at some positions from any later one: "3-4", "question", or a turn such as "system".

    "question:4" hides it only once the answer has 4 tokens.
    """

    span: range | str
    after: int | None

    def __init__(self, name: str | int) -> None:
        span, colon, after = str(name).strip().lower().partition(":")
        is_named = bool(SPAN.fullmatch(span))
        if not (is_named or span[:1].isdecimal()) or (colon and not (after.isdecimal() and len(after) < 10)):
            raise LabError(
                f"Cannot hide {excerpt(str(name))}. Write positions such as 3-4, question or system, "
                "or a turn such as user1 or assistant1."
            )
        object.__setattr__(self, "span", span if is_named else parse_positions(span))
        object.__setattr__(self, "after", int(after) if colon else None)

    def __str__(self) -> str:
        span = self.span if isinstance(self.span, str) else positions_name(self.span)
        return span if self.after is None else f"{span}:{self.after}"


Edit = Head | Site | Patch | Steer | Hide  # a head or a site stands for switching it off


def parse_hidden(names: str | Hide | Iterable[str | Hide]) -> tuple[Hide, ...]:
    text = str(names) if isinstance(names, str | Hide | int) else " ".join(map(str, names))
    return tuple(dict.fromkeys(map(Hide, text.replace(",", " ").split())))


def edit_fields(
    off: Iterable[Head | Site] = (), patch: Iterable[Patch] = (), steer: Steer | None = None, hide: Iterable[Hide] = ()
) -> dict[str, Any]:
    """As plain data, fit for JSON."""
    patches = [each.to_dict() for each in patch]
    steering = steer and steer.to_dict()
    return {"off": site_names(off), "patch": patches, "steer": steering, "hide": [str(each) for each in hide]}


def by_kind(edits: Iterable[Edit]) -> dict[str, Any]:
    """As an experiment's fields. Of several steerings, the last counts."""
    unique = list(dict.fromkeys(edits))
    off, patch, hide, steer = (
        tuple(edit for edit in unique if isinstance(edit, kind)) for kind in ((Head, Site), Patch, Hide, Steer)
    )
    return {"off": off, "patch": patch, "steer": steer[-1] if steer else None, "hide": hide}


def edits_in(fields: Mapping[str, Any]) -> list[Edit]:
    """The inverse of `edit_fields`."""
    steer = [Steer(**fields["steer"])] if fields.get("steer") else []
    patches = map(Patch.from_dict, fields.get("patch", ()))
    return [*parse_sites(fields.get("off", ())), *patches, *parse_hidden(fields.get("hide", ())), *steer]
