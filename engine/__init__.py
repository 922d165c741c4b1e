"""Language models in NumPy, open to inspection. `docs/python.md` is the manual of these names."""

from importlib import import_module
from typing import TYPE_CHECKING

from .cores import set_threads
from .edits.kinds import Hide, Patch, Steer
from .errors import BadLogitsError, LabError
from .generation.experiment import Experiment
from .generation.generate import generate, stream
from .generation.run import Run, Step
from .models.catalog import load
from .models.model import Model
from .sampling.chain import sample
from .sampling.settings import PRESETS, Sampler
from .transformer.config import Head
from .transformer.sites import Site

if TYPE_CHECKING:
    from .analysis.diffing import Diff, diff
    from .analysis.probing import run_with, values_at
    from .analysis.public import heads, inside, lens, score
    from .analysis.trace_map import TraceMap
    from .analysis.tracing import trace
    from .generation.growing import branches
    from .generation.tree import Tree

# These are imported when first used, so that the app's first screen does not wait for them.
_ANALYSES = {
    "analysis.diffing": ("Diff", "diff"),
    "analysis.probing": ("run_with", "values_at"),
    "analysis.public": ("heads", "inside", "lens", "score"),
    "analysis.trace_map": ("TraceMap",),
    "analysis.tracing": ("trace",),
    "generation.growing": ("branches",),
    "generation.tree": ("Tree",),
}

__all__ = [
    "PRESETS",
    "BadLogitsError",
    "Diff",
    "Experiment",
    "Head",
    "Hide",
    "LabError",
    "Model",
    "Patch",
    "Run",
    "Sampler",
    "Site",
    "Steer",
    "Step",
    "TraceMap",
    "Tree",
    "branches",
    "diff",
    "generate",
    "heads",
    "inside",
    "lens",
    "load",
    "run_with",
    "sample",
    "score",
    "set_threads",
    "stream",
    "trace",
    "values_at",
]


def __getattr__(name: str) -> object:
    for module, names in _ANALYSES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
