"""One prompt under several settings and seeds."""

from ..generation.experiment import Experiment
from ..sampling.draw import MAX_SEED
from ..sampling.settings import Sampler

USUAL_SETTINGS: tuple[Sampler, ...] = (
    Sampler(temperature=0),
    Sampler(temperature=0.7),
    Sampler(temperature=1.5),
    Sampler(temperature=1.5, top_k=2),
    Sampler(temperature=1.5, top_p=0.8),
)


def grid(base: Experiment, settings: tuple[Sampler, ...] = USUAL_SETTINGS, seeds: int = 3) -> list[list[Experiment]]:
    """A row for each setting, a column for each seed from the experiment's own upwards."""
    return [
        [base.having(sampler=sampler, seed=(base.seed + n) & MAX_SEED) for n in range(seeds)] for sampler in settings
    ]
