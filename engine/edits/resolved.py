"""The edits as they act on one model: every text is tokens, and every name is positions."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from ..arrays import Tokens
from ..errors import LabError
from ..transformer.config import Config
from ..transformer.sites import Site, positions_name


class Patched(NamedTuple):
    site: Site
    source: Tokens
    at: int | None = None  # where the values start in the source

    @property
    def positions(self) -> range:
        return self.site.positions or range(len(self.source) - (self.at or 0))

    @property
    def taken(self) -> range:
        """The positions of the source that give the values."""
        start = self.positions.start if self.at is None else self.at
        return range(start, start + len(self.positions))


class Steered(NamedTuple):
    layer: int
    towards: tuple[Tokens, ...]
    against: tuple[Tokens, ...]
    strength: float


class Hidden(NamedTuple):
    positions: range
    since: int  # the first position that cannot see them


@dataclass(frozen=True)
class Edits:
    off: frozenset[Site] = frozenset()
    by_mean: bool = False  # what is off gives its mean, and not zero
    patched: tuple[Patched, ...] = ()
    steered: Steered | None = None
    hidden: tuple[Hidden, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.off or self.patched or self.steered or self.hidden)

    @cached_property
    def sites(self) -> list[Site]:
        return [*sorted(self.off, key=str), *(patch.site for patch in self.patched)]

    def replaced_at(self, position: int) -> list[Site]:
        off = [site for site in self.off if site.positions is None or position in site.positions]
        return off + [patch.site for patch in self.patched if position in patch.positions]

    def check_model(self, config: Config, name: str) -> None:
        for site in self.sites + ([Site(self.steered.layer, "stream")] if self.steered else []):
            count = config.mlp_width if site.kind == "neuron" else config.heads
            if site.kind == "neuron" and site.number not in range(count):
                raise LabError(f"{name} has no neuron {site}. Each layer has the neurons 0 to {count - 1}.")
            if site.number is not None and site.kind != "neuron" and (site.layer, site.number) not in config.all_heads:
                raise LabError(f"{name} has no head {site}. Its heads are L0H0 to {config.all_heads[-1]}.")
            if site.layer not in range(config.layers):
                raise LabError(f"{name} has no layer {site.layer}. Its layers are 0 to {config.layers - 1}.")
        for patch in self.patched:
            if not patch.taken or patch.taken.stop > len(patch.source):
                last = len(patch.source) - 1
                raise LabError(f"Cannot patch {patch.site}: the text to take it from ends at position {last}.")
        self._check_overlaps(config)

    def _check_overlaps(self, config: Config) -> None:
        """Where two edits replace the same values, one of them would do nothing."""
        if not self.patched:
            return
        claims = [(site, None) for site in self.off] + [(patch.site, patch[1:]) for patch in self.patched]
        for (a, a_source), (b, b_source) in combinations(claims, 2):
            first, second = (site.positions or range(config.context) for site in (a, b))
            same_place = (a.layer, a.kind, a.index_in(config)) == (b.layer, b.kind, b.index_in(config))
            if a_source != b_source and same_place and max(first.start, second.start) < min(first.stop, second.stop):
                raise LabError(f"{a} and {b} would replace the same values. Keep one of the two edits.")

    def out_of_reach(self, length: int, wholly: bool = True) -> str | None:
        """Why some edit cannot act within a text of so many tokens. Unless `wholly`, a stretch may run on past it."""
        ending = f"the model is fed the positions 0 to {length - 1}"
        for site in self.sites:
            if site.positions and site.positions[-1 if wholly else 0] >= length:
                return f"{site} lies past the text: {ending}."
        for positions, since in self.hidden:
            if max(positions.start + 1, since) >= length or (wholly and positions.stop > length):
                return f"Hiding {positions_name(positions)} needs a later position to act on, and {ending}."
        return None

    def check_reach(self, length: int, wholly: bool = True) -> None:
        if reason := self.out_of_reach(length, wholly):
            raise LabError(reason)


INTACT = Edits()
