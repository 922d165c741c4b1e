"""Sites are the named places in a layer. Edits change the values there, and analyses record them.

| Site           | Is                                                           | Its values   |
| L3.stream      | the residual stream as it enters layer 3                     | [B, T, W]    |
| L3H1.q, .k, .v | a head's query, key or value, before any rotation            | [B, T, H, D] |
| L3H1           | a head's mixed values, before the output projection          | [B, T, H, D] |
| L3N204         | a neuron's activation, as it enters the down projection      | [B, T, N]    |
| L3.attn, .mlp  | what that sublayer adds to the stream                        | [B, T, W]    |

A layer's mask [B, T, S] passes through the hook too, under the name "mask". This hook silences L3.mlp:

    def silence(layer, start, kind, values):
        return np.zeros_like(values) if (layer, kind) == (3, "mlp") else values

    forward(net, tokens, KVCache(), hook=silence)
"""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ..errors import LabError, excerpt
from .config import Config, Head

Values = NDArray[Any]
# Given the layer, the position of the first of the values, the kind of site and the values, a hook gives those
# to go on with. It must not change the array that it was given.
Hook = Callable[[int, int, str, Values], Values]
At = Callable[[str, Values], Values]  # a hook that knows its layer and position

POSITION_KINDS, HEAD_KINDS = ("stream", "attn", "mlp"), ("head", "q", "k", "v")  # as a trace maps them
TRACED_KINDS = (*POSITION_KINDS, *HEAD_KINDS)

_SITE = re.compile(
    r"l(?P<layer>\d{1,4})(?:\.(?P<whole>stream|attn|mlp)|h(?P<head>\d{1,4})(?:\.(?P<input>[qkv]))?|n(?P<neuron>\d{1,7}))"
)


def unchanged(layer: int, start: int, kind: str, values: Values) -> Values:
    return values


def chained(*hooks: Hook) -> Hook:
    def hook(layer: int, start: int, kind: str, values: Values) -> Values:
        for each in hooks:
            values = each(layer, start, kind, values)
        return values

    return hook


class Site(NamedTuple):
    layer: int
    kind: str  # "stream", "attn", "mlp", "head", "q", "k", "v" or "neuron"
    number: int | None = None  # of the head or the neuron
    positions: range | None = None  # None for all

    def __str__(self) -> str:
        if self.kind == "neuron":
            place = f"N{self.number}"
        elif self.kind == "head":
            place = f"H{self.number}"
        elif self.kind in HEAD_KINDS:
            place = f"H{self.number}.{self.kind}"
        else:
            place = f".{self.kind}"
        return f"L{self.layer}{place}" + ("" if self.positions is None else f"@{positions_name(self.positions)}")

    def index_in(self, config: Config) -> tuple[int, ...]:
        """Where it lies in the values of its kind, after B and T. With grouped heads, k and v are the group's."""
        if self.number is None:
            return ()
        return (config.group_of(self.number) if self.kind in ("k", "v") else self.number,)


def site_of(place: Site | Head) -> Site:
    return Site(place.layer, "head", place.number) if isinstance(place, Head) else place


def positions_name(positions: range) -> str:
    return str(positions[0]) if len(positions) == 1 else f"{positions[0]}-{positions[-1]}"


def parse_positions(text: str) -> range:
    match = re.fullmatch(r"(\d{1,9})(?:[-–](\d{1,9}))?", text)
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise LabError(f"{excerpt(text)} is not a position. Write 4, or 4-7 for several, counting from 0.")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def parse_site(name: str) -> Site:
    place, at, positions = name.lower().partition("@")
    match = _SITE.fullmatch(re.sub(r"^(\d+)\.(\d+)$", r"l\1h\2", place))
    if not match:
        raise LabError(
            f"{excerpt(name)} is not a head or a site. Write L0H1 or 0.1 for layer 0, head 1; "
            "or L0.stream, L0.attn, L0.mlp, L0H1.q or L0N7, with @4 for one position."
        )
    kind = match["whole"] or match["input"] or ("head" if match["head"] else "neuron")
    number = match["head"] or match["neuron"]
    return Site(int(match["layer"]), kind, int(number) if number else None, parse_positions(positions) if at else None)


def parse_sites(names: str | Iterable[str | Head | Site]) -> frozenset[Head | Site]:
    """From names such as "L0H1, L1.mlp@4". A whole head stays a `Head`."""
    text = names if isinstance(names, str) else " ".join(map(str, names))
    sites = map(parse_site, text.replace(",", " ").split())
    return frozenset(
        Head(site.layer, site.number or 0) if site.kind == "head" and site.positions is None else site for site in sites
    )


def parse_heads(names: str) -> list[Head]:
    """Whole heads only, in the order given."""
    sites = [site for name in names.replace(",", " ").split() for site in parse_sites(name)]
    heads = [site for site in sites if isinstance(site, Head)]
    if not heads or len(heads) < len(sites):
        raise LabError(f"{excerpt(names)} should name whole heads, such as L0H1.")
    return heads


def site_names(places: Iterable[Head | Site]) -> list[str]:
    sites = map(site_of, places)
    return [str(site) for site in sorted(sites, key=lambda site: (site.layer, site.kind, site.number or 0, str(site)))]
