"""Reading the values at any site, and running with a function of one's own there."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..edits.hooks import hook_from
from ..edits.resolved import Edits
from ..errors import LabError
from ..generation.experiment import Experiment
from ..models.model import Model
from ..models.transformer_model import needs_transformer
from ..transformer.config import Config, Head
from ..transformer.forward import forward, unembed
from ..transformer.kv_cache import KVCache
from ..transformer.passes import check_room
from ..transformer.sites import Hook, Site, Values, chained, parse_site, parse_sites, site_names
from ..work import finish
from .questions import context_of

Function = Callable[[Floats], ArrayLike | None]


def _calling(function: Function, site: Site, config: Config) -> Hook:
    positions = slice(site.positions.start, site.positions.stop) if site.positions else slice(None)
    where: Any = (0, positions, *site.index_in(config))

    def hook(layer: int, start: int, kind: str, values: Values) -> Values:
        if (layer, kind) != (site.layer, site.kind):
            return values
        own = values[where].copy()
        result = function(own)
        changed = values.copy()
        try:
            changed[where] = own if result is None else result
        except (TypeError, ValueError) as error:
            raise LabError(f"The function at {site} must give numbers of the shape {own.shape}, or None.") from error
        return changed

    return hook


def run_with(
    model: Model, prompt: str, functions: Mapping[str | Head | Site, Function], *, after: str = "", **settings: Any
) -> Floats:
    """The next token's logits. Each function is called once, after the edits, with its site's values [positions, ...].

    It gives the values to go on with, or changes them in place and gives None.
    """
    transformer = needs_transformer(model, "sites")
    net = transformer.net
    tokens, edits = context_of(Experiment(model, prompt, **settings), after)
    sites = [parse_site(str(name)) for name in functions]
    reach = Edits(frozenset(sites))
    reach.check_model(net.config, model.name)
    reach.check_reach(len(tokens))
    check_room(net.config, len(tokens))
    editing = hook_from(finish(transformer.preparer.actions(edits)))
    own = (_calling(function, site, net.config) for site, function in zip(sites, functions.values(), strict=True))
    stream = forward(net, np.array([tokens]), KVCache(len(tokens)), 0, chained(editing, *own))
    return unembed(net, stream[0, -1])


def values_at(
    model: Model, prompt: str, sites: str | Iterable[str | Head | Site], *, after: str = "", **settings: Any
) -> dict[str, Floats]:
    """Each site's values [positions, ...], by its name."""
    names = site_names(parse_sites(sites))
    seen: dict[str, Floats] = {}
    run_with(model, prompt, {name: partial(seen.__setitem__, name) for name in names}, after=after, **settings)
    return {name: seen[name] for name in names}
