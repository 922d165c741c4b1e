"""From edits to the values that they put in. Means, patches and steering take theirs from the intact model."""

import numpy as np
from cachetools import LRUCache

from ..arrays import Floats, Tokens
from ..transformer.passes import prefilling
from ..transformer.sites import Site
from ..transformer.weights import Transformer
from ..work import Work
from .hooks import Action, Change, MaskChange, Place, Recorder
from .resolved import Edits, Patched, Steered

KINDS = ("stream", "q", "k", "v", "head", "attn", "neuron", "mlp")
ZERO = np.zeros(1, np.float32)
RECORDED_BYTES = 32 * 2**20


class Preparer:
    """It keeps what it has recorded, so that turning a strength or switching one more head needs no new pass."""

    def __init__(self, net: Transformer, reference: Tokens) -> None:
        """`reference` is the fixed text over which means are taken."""
        self._net, self._reference = net, reference
        self._everywhere = range(net.config.context)
        self._means: dict[Place, Floats] = {}
        self._recorded = LRUCache[tuple[Tokens, Place], Floats](RECORDED_BYTES, lambda values: values.nbytes)

    def actions(self, edits: Edits) -> Work[list[Action]]:
        actions: list[Action] = []
        for site in edits.off:
            actions.append((yield from self.switching_off(site, edits.by_mean)))
        actions += yield from self._patching(edits.patched)
        if edits.steered:
            actions.append((yield from self._steering(edits.steered)))
        layers = range(self._net.config.layers)
        return actions + [MaskChange((layer, "mask"), hidden) for hidden in edits.hidden for layer in layers]

    def switching_off(self, site: Site, by_mean: bool) -> Work[Change]:
        place = (site.layer, site.kind)
        index = site.index_in(self._net.config)
        values = (yield from self._mean_values())[place][index][None] if by_mean else ZERO
        return Change(place, index, site.positions or self._everywhere, values)

    def _patching(self, patches: tuple[Patched, ...]) -> Work[list[Change]]:
        changes = []
        for source in dict.fromkeys(patch.source for patch in patches):
            own = [patch for patch in patches if patch.source == source]
            recorded = yield from self._recording(source, {(patch.site.layer, patch.site.kind) for patch in own})
            for patch in own:
                place = (patch.site.layer, patch.site.kind)
                index = patch.site.index_in(self._net.config)
                values = recorded[place][patch.taken.start : patch.taken.stop]
                values = values[:, index[0]] if index else values
                changes.append(Change(place, index, patch.positions, values))
        return changes

    def _steering(self, steered: Steered) -> Work[Change]:
        place = (steered.layer, "stream")
        means = []
        for texts in (steered.towards, steered.against):
            streams = []
            for tokens in texts:
                streams.append((yield from self._recording(tokens, {place}))[place][-1])
            means.append(np.mean(streams, axis=0))
        return Change(place, (), self._everywhere, steered.strength * (means[0] - means[1])[None], adds=True)

    def _recording(self, tokens: Tokens, places: set[Place]) -> Work[dict[Place, Floats]]:
        found = {place: self._recorded[tokens, place] for place in places if (tokens, place) in self._recorded}
        if missing := places - found.keys():
            recorder = Recorder(missing)
            yield from prefilling(self._net, tokens, recorder)
            for place in missing:
                found[place] = recorder[place]
                if found[place].nbytes <= RECORDED_BYTES:
                    self._recorded[tokens, place] = found[place]
        return found

    def _mean_values(self) -> Work[dict[Place, Floats]]:
        if not self._means:
            places = [(layer.index, kind) for layer in self._net.layers for kind in KINDS]
            sums = Recorder(places, lambda values: values.sum(0, dtype=float, keepdims=True))
            yield from prefilling(self._net, self._reference, sums)
            self._means = {place: (sums[place].sum(0) / len(self._reference)).astype(np.float32) for place in places}
        return self._means
