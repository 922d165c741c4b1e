"""Activation patching: run one prompt with a value of the other put in, for every layer and position, or every head."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Tokens
from ..edits.hooks import Change, Place, Recorder, hook_from
from ..transformer.passes import prefilling
from ..transformer.sites import POSITION_KINDS, Site, Values, chained
from ..transformer.weights import Transformer
from ..work import Work, part_of, reporting
from .pairs import Pair
from .targets import Target
from .variants import SharedRun, Variant, running


class Measures(NamedTuple):
    clean: float
    corrupt: float
    patched: Floats  # [layers, the clean prompt's positions] or [layers, H]. NaN with no partner, or until known


class _Recorded(NamedTuple):
    shared: SharedRun
    values: list[Floats]  # [S, ...] for each layer, at the site that is traced
    measure: float


class _Cells(NamedTuple):
    """Some cells of the map, each with the variant that measures it. They share the positions before `start`."""

    start: int
    places: list[tuple[int, int | slice]]
    variants: list[Variant]


def _recording(net: Transformer, tokens: Tokens, noise: Change | None, kind: str, target: Target) -> Work[_Recorded]:
    layers = range(len(net.layers))
    recorder = Recorder([(layer, each) for layer in layers for each in (kind, "stream")])
    hook = chained(hook_from([noise] if noise else []), recorder)
    cache, final = yield from prefilling(net, tokens, hook)
    shared = SharedRun(net, [recorder[layer, "stream"] for layer in layers], cache)
    return _Recorded(shared, [recorder[layer, kind] for layer in layers], float(target.read(net, final[-1:])[0]))


@dataclass(frozen=True)
class Patching:
    net: Transformer
    target: Target
    kind: str
    noising: bool = False  # run the clean prompt with corrupt values, and not the other way round
    receivers: Sequence[Site] = ()  # for path patching: the only inputs that a head's change may reach
    _clean_runs: dict[Tokens, _Recorded] = field(default_factory=dict)  # a subject's samples all share theirs

    def measuring(self, pair: Pair) -> Generator[tuple[float, Measures | None], None, None]:
        """Yields its progress, with the measures so far whenever there are more. The last are complete."""

        def record(tokens: Tokens, noise: Change | None) -> Generator[tuple[float, None], None, _Recorded]:
            return reporting(_recording(self.net, tokens, noise, self.kind, self.target), lambda _: (0.0, None))

        clean = self._clean_runs.get(pair.clean) or (yield from record(pair.clean, None))
        self._clean_runs[pair.clean] = clean
        corrupt = yield from record(pair.corrupt, pair.noise)
        base, source = (clean, corrupt) if self.noising else (corrupt, clean)
        # For each of the clean prompt's positions that can differ: where it lies in the base, and in the source.
        links = {
            own: (own, partner) if self.noising else (partner, own)
            for own, partner in pair.partners.items()
            if own >= pair.first_difference
        }
        if self.kind in POSITION_KINDS:
            patched = np.full((len(self.net.layers), len(pair.clean)), np.nan)
            patched[:, : pair.first_difference] = base.measure
            patched[:, list(links)] = base.measure
            groups = [self._of_position(base, source, column, *link) for column, link in links.items()]
        else:
            patched = np.full((len(self.net.layers), self.net.config.heads), base.measure)
            groups = self._of_heads(base, source, list(links.values())) if links else []
        for place in (place for cells in groups for place in cells.places):
            patched[place] = np.nan
        yield 0.0, Measures(clean.measure, corrupt.measure, patched.copy())
        for progress, has_news in self._filling(patched, base, groups):
            yield progress, Measures(clean.measure, corrupt.measure, patched.copy()) if has_news else None

    def _of_position(self, base: _Recorded, source: _Recorded, column: int, here: int, there: int) -> _Cells:
        """A value that both runs share, such as the embedding of a token in common, needs no run."""
        variants = [
            Variant(layer, [Change((layer, self.kind), (), range(here, here + 1), values[there : there + 1])])
            for layer, values in enumerate(source.values)
            if not np.array_equal(values[there], base.values[layer][here])
        ]
        return _Cells(here, [(variant.layer, column) for variant in variants], variants)

    def _of_heads(self, base: _Recorded, source: _Recorded, links: list[tuple[int, int]]) -> list[_Cells]:
        """The linked positions are the last ones of both prompts. Heads that share a key or a value share a cell."""
        here, there = links[0]
        count = base.values[0].shape[1]
        positions = range(here, here + len(links))
        sharing = self.net.config.heads // count
        senders = max((site.layer for site in self.receivers), default=len(self.net.layers))
        by_layer = []
        for layer, values in enumerate(source.values[:senders]):
            changes = [Change((layer, self.kind), (n,), positions, values[there:, n]) for n in range(count)]
            places: list[tuple[int, int | slice]] = [
                (layer, slice(n * sharing, (n + 1) * sharing)) for n in range(count)
            ]
            by_layer.append(_Cells(here, places, [Variant(layer, [change]) for change in changes]))
        if self.receivers:
            return by_layer
        places = [place for cells in by_layer for place in cells.places]
        return [_Cells(here, places, [variant for cells in by_layer for variant in cells.variants])]

    def _filling(self, patched: Floats, base: _Recorded, groups: list[_Cells]) -> Iterator[tuple[float, bool]]:
        def cost(start: int, variants: Sequence[Variant]) -> int:
            return (len(base.values[0]) - start) * sum(len(self.net.layers) - variant.layer for variant in variants)

        def progress(before: int, own: int) -> Callable[[float], tuple[float, bool]]:
            return lambda fraction: ((before + own * fraction) / total, False)

        done = 0
        total = sum(cost(cells.start, cells.variants) for cells in groups)
        for cells in groups:
            shared = base.shared._replace(start=cells.start)
            for batch in shared.batches(len(cells.variants)):
                variants = cells.variants[batch]
                own = cost(cells.start, variants)
                if self.receivers:
                    work = self._along_paths(shared, base, variants)
                else:
                    work = running(shared, variants, last_only=True)
                streams = yield from reporting(work, progress(done, own))
                for place, measure in zip(cells.places[batch], self.target.read(self.net, streams[:, -1]), strict=True):
                    patched[place] = measure
                done += own
                yield done / total, True

    def _along_paths(self, shared: SharedRun, base: _Recorded, senders: Sequence[Variant]) -> Work[Floats]:
        """Senders of one layer. With all other heads frozen, see what the receivers get. Then change only those."""
        length = len(base.values[0])
        config = self.net.config
        receivers = [site for site in self.receivers if site.layer > senders[0].layer]
        received: dict[Place, Values] = {}

        def watch(layer: int, start: int, kind: str, values: Values) -> Values:
            if any((site.layer, site.kind) == (layer, kind) for site in receivers):
                received[layer, kind] = values
            return values

        frozen = [Change((layer, "head"), (), range(length), values) for layer, values in enumerate(base.values)]
        top = max(site.layer for site in receivers)
        yield from part_of(running(shared, senders, frozen, watch, top + 1), 0, 2)

        def replacing(site: Site, row: int) -> Change:
            place = (site.layer, site.kind)
            index = site.index_in(config)
            asked = site.positions or range(length)
            positions = range(max(asked.start, shared.start), max(min(asked.stop, length), shared.start))
            values = received[place][row, positions.start - shared.start : positions.stop - shared.start]
            return Change(place, index, positions, values[:, index[0]])

        lowest = min(site.layer for site in receivers)
        variants = [Variant(lowest, [replacing(site, row) for site in receivers]) for row in range(len(senders))]
        return (yield from part_of(running(shared, variants, last_only=True), 1, 2))
