"""From a command's arguments to a model and an experiment."""

import sys
from argparse import Namespace
from typing import Any

from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.models.catalog import loading
from ...engine.models.model import Model
from ...engine.sampling.settings import Sampler
from ..flags import fields_from, sampler_from
from .output import wait_for


def open_model(name: str) -> Model:
    model = wait_for(loading(name), f"opening {name}")
    if not model.heads and name != "bigram" and sys.stderr.isatty():
        print("(A text file opens as word-pair counts. llmlab train makes a transformer of it.)", file=sys.stderr)
    return model


def required_fields(args: Namespace) -> dict[str, Any]:
    fields = fields_from(args)
    if "prompt" not in fields:
        raise LabError(f"Give a text after the model's name, or --prompt-file. See llmlab {args.command} --help")
    return fields


def experiment_from(args: Namespace) -> Experiment:
    fields = required_fields(args)
    return Experiment(open_model(args.model), sampler=sampler_from(args, Sampler()), **fields)
