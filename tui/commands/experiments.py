"""From a command's arguments to a model and an experiment."""

import sys
from argparse import Namespace
from typing import Any

from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.models.addresses import Address
from ...engine.models.catalog import loading
from ...engine.models.model import Model
from ...engine.sampling.settings import Sampler
from ..flags import fields_from, sampler_from
from ..wording import remarks_on
from .output import remark, wait_for


def open_model(which: str | Address, encoding: str | None = None) -> Model:
    return wait_for(loading(which, encoding), f"opening {which}")


def model_from(name: str, fingerprint: str | None = None, encoding: str | None = None) -> Model:
    """Open a command's model, and tell the user what they should know of it."""
    model = open_model(name, encoding)
    if not model.heads and name != "bigram" and sys.stderr.isatty():
        remark("A text file opens as word-pair counts. llmlab train makes a transformer of it.")
    for text in remarks_on(model, fingerprint):
        remark(text)
    return model


def required_fields(args: Namespace) -> dict[str, Any]:
    fields = fields_from(args, remark)
    if "prompt" not in fields:
        raise LabError(f"Give a text after the model's name, or --prompt-file. See llmlab {args.command} --help")
    return fields


def experiment_from(args: Namespace) -> Experiment:
    fields = required_fields(args)
    model = model_from(args.model, args.fingerprint, args.encoding)
    experiment = Experiment(model, sampler=sampler_from(args, Sampler()), **fields)
    remark(experiment.encoded.remark)
    return experiment
