"""Language models in NumPy, open to inspection. `docs/python.md` is the manual of these names."""

from .analysis.tracing import TraceMap, trace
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

__all__ = [
    "PRESETS",
    "BadLogitsError",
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
    "generate",
    "load",
    "sample",
    "set_threads",
    "stream",
    "trace",
]
