"""From a command's arguments to a model and an experiment."""

import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...engine.analysis.cases import Case, cases_in, completed, naming
from ...engine.edits.kinds import edit_fields
from ...engine.errors import LabError
from ...engine.generation.experiment import Experiment
from ...engine.models.addresses import Address
from ...engine.models.catalog import loading
from ...engine.models.model import Model
from ...engine.sampling.settings import Sampler
from ..flags import fields_from, sampler_from
from ..wording import remarks_on
from .output import remark, wait_for


def open_model(which: str | Address, encoding: str | None = None, beside: Model | None = None) -> Model:
    return wait_for(loading(which, encoding, beside), f"opening {which}")


def model_from(
    name: str, fingerprint: str | None = None, encoding: str | None = None, beside: Model | None = None
) -> Model:
    """Open a command's model, and tell the user what they should know of it."""
    model = open_model(name, encoding, beside)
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


def _mention_chat(args: Namespace, experiment: Experiment) -> None:
    """Unless the prompt is in the markup already, or --no-chat says that this is meant."""
    model = experiment.model
    if model.has_chat_template and args.chat is None and not experiment.chat:
        with suppress(LabError):
            if not experiment.having(chat=True).encoded.remark:
                args.afterword = f"{model.name} was tuned on conversations. --chat puts its template around the prompt."


def plain_settings(fields: dict[str, Any]) -> dict[str, Any]:
    """For JSON, where there is no whole experiment."""
    edits = edit_fields(**{name: fields[name] for name in ("off", "patch", "steer", "hide") if name in fields})
    messages = [message._asdict() for message in fields.get("messages", ())]
    switches = dict(fields.get("switches", ()))
    return fields | edits | {"messages": messages, "switches": switches}


def experiment_from(args: Namespace) -> Experiment:
    fields = required_fields(args)
    model = model_from(args.model, args.fingerprint, args.encoding)
    experiment = Experiment(model, sampler=sampler_from(args, Sampler()), **fields)
    remark(experiment.encoded.remark)
    _mention_chat(args, experiment)
    return experiment


def cases_from(args: Namespace, has_targets: bool = True) -> tuple[Experiment, list[Case]]:
    """The one prompt of the flags, or the set of --prompts, for which the flags give what a row leaves out."""
    given = {name: getattr(args, name, None) for name in ("corrupt", "subject", "target", "versus")}
    if getattr(args, "prompts", None) is None:
        experiment = experiment_from(args)
        return experiment, [Case(experiment.prompt, **given)]  # type: ignore[arg-type]
    fields = fields_from(args, remark)
    if fields.pop("prompt", "") or getattr(args, "ids", None):
        raise LabError("Give one prompt or --prompts, not both.")
    cases = cases_in(args.prompts, remark, args.encoding)
    model = model_from(args.model, args.fingerprint, args.encoding)
    with naming(cases[0]):
        base = Experiment(model, cases[0].prompt, sampler_from(args, Sampler()), **fields)
    _mention_chat(args, base)
    if not has_targets:
        return base, cases
    framing = replace(base.framing, after="".join(args.after))
    return base, completed(model, framing, cases, Case("", **given), remark)  # type: ignore[arg-type]


def recorded(args: Namespace, experiment: Experiment, **own: Any) -> dict[str, Any]:
    """What a JSON result says of how it came about."""
    settings = experiment.to_dict() | own
    if hasattr(args, "after"):
        settings["after"] = "".join(args.after)
    model, prompt = settings.pop("model"), settings.pop("prompt")
    if getattr(args, "prompts", None):
        prompt, settings["prompts"] = None, args.prompts.name
    return {"model": model, "prompt": prompt, "settings": settings}
