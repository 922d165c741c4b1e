"""`llmlab models` and `llmlab info`."""

from argparse import Namespace
from typing import Any

from ...engine.models.catalog import Entry, catalog, load
from ...engine.models.characters import CharacterModel
from ...engine.models.model import Model
from ...engine.models.transformer_model import TransformerModel
from ..text import visible
from .experiments import model_from
from .output import print_json, print_table


def facts(model: Model) -> dict[str, Any]:
    known: dict[str, Any] = {"name": model.name, "kind": model.kind, "parameters": model.parameters}
    known |= {"layers": model.layers, "heads": model.heads_per_layer}
    known |= {"context": model.context, "vocabulary": model.vocabulary}
    if isinstance(model, TransformerModel):
        known["width"] = model.net.config.width
    if isinstance(model, CharacterModel):
        known |= {"alphabet": model.alphabet, "questions": len(model.corpus.replies)}
        known["checkpoints"] = list(model.checkpoints)
    if not model.address.is_bundled:
        known["fingerprint"] = model.fingerprint
    return known | {"chat_template": model.has_chat_template, "examples": list(model.examples)}


def _as_data(entry: Entry) -> dict[str, Any]:
    data: dict[str, Any] = {"name": entry.name, "source": entry.source, "note": entry.note}
    if entry.source == "bundled":
        data |= facts(load(entry.name))
    if found := entry.found:
        data |= {"size": found.size, "type": found.kind, "opens": not found.refusal}
        data["chat_template"] = found.has_chat_template
    return data


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else str(value)


def models(args: Namespace) -> None:
    entries = catalog()
    if args.json:
        print_json({"models": list(map(_as_data, entries))})
        return
    print_table(["model", "source", ""], [[visible(e.name), e.source, visible(e.note)] for e in entries], "lll")


def info(args: Namespace) -> None:
    known = facts(model_from(args.model))
    if args.json:
        print_json(known)
        return
    known["examples"] = " | ".join(known["examples"][:3])
    for name, value in known.items():
        print(f"{name.replace('_', ' '):15}{visible(_as_text(value))}")
