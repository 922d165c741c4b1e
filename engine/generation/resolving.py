"""From what an experiment asks for to what acts on its model: the framing of its prompt, and its edits."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ..arrays import Tokens
from ..edits.kinds import ABLATIONS, Hide, Patch, Steer, parse_hidden
from ..edits.resolved import INTACT, Edits, Hidden, Patched, Steered
from ..errors import LabError, excerpt
from ..models.conversation import Message, parse_messages, parse_switches
from ..models.model import Framing, Model
from ..models.transformer_model import TransformerModel
from ..transformer.config import Head
from ..transformer.sites import Site, parse_sites, site_of

FRAMING_FIELDS = ("bos", "chat", "date", "system", "messages", "prefill", "switches")
NO_CONVERSATION = {"system": None, "messages": (), "prefill": None, "switches": ()}
EDIT_FIELDS = ("off", "ablate", "patch", "steer", "hide")


def resolve_edits(
    model: Model,
    prompt: str,
    framing: Framing,
    off: Iterable[Head | Site] = (),
    ablate: str = "zero",
    patch: Iterable[Patch] = (),
    steer: Steer | None = None,
    hide: Iterable[Hide] = (),
) -> Edits:
    if ablate not in ABLATIONS:
        raise LabError(f"What is off is replaced by {' or '.join(ABLATIONS)}, not {excerpt(str(ablate))}.")
    if not (off or patch or steer or hide):
        return INTACT
    if not isinstance(model, TransformerModel):
        raise LabError(f"{model.name} only counts word pairs, so it has no heads or layers to edit. Try tiny.")
    edits = Edits(
        frozenset(map(site_of, off)),
        by_mean=bool(off) and ablate == "mean",
        patched=tuple(_patched(model, each, framing) for each in patch),
        steered=_steered(model, steer) if steer else None,
        hidden=tuple(_hidden(model, prompt, framing, each) for each in hide),
    )
    edits.check_model(model.net.config, model.name)
    return edits


def _read(model: Model, text: str, framing: Framing, purpose: str) -> Tokens:
    try:
        return model.read(text, framing).ids
    except LabError as error:
        raise LabError(f"The text to {purpose} cannot be read. {error}") from error


def _patched(model: Model, patch: Patch, framing: Framing) -> Patched:
    return Patched(patch.site, _read(model, patch.source, replace(framing, after=patch.after), "patch from"), patch.at)


def _steered(model: Model, steer: Steer) -> Steered:
    """Each text is read as it stands, after the start token. A first token's stream is unlike any other's."""
    framing = Framing(bos=model.start_token is not None, whole=True)
    towards, against = (
        tuple(_read(model, text, framing, "steer by") for text in texts) for texts in (steer.towards, steer.against)
    )
    layer = model.layers // 2 if steer.layer is None else steer.layer
    return Steered(layer, towards, against, steer.strength)


def _hidden(model: Model, prompt: str, framing: Framing, hide: Hide) -> Hidden:
    positions = model.span_of(hide.span, prompt, framing) if isinstance(hide.span, str) else hide.span
    if positions is None:
        raise LabError(f"This prompt has no {hide.span} part to hide. Name its positions instead, such as 3-4.")
    # The step that writes the answer's first token stands on the prompt's last.
    return Hidden(positions, 0 if hide.after is None else len(model.read(prompt, framing).ids) - 1 + hide.after)


def conversation_fields(prompt: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """An experiment's fields in their one form: the system message and the last user turn stand apart."""
    messages = list(parse_messages(settings.get("messages", ())))
    prefill = settings.get("prefill")
    system = messages.pop(0).content if messages and messages[0].role == "system" else None
    if not prompt and prefill is None and messages and messages[-1].role == "assistant":
        prefill = messages.pop().content
    if not prompt and messages and messages[-1].role == "user" and messages[-1].content:
        prompt = messages.pop().content
    system = system if settings.get("system") is None else settings["system"]
    if not (isinstance(system, str | None) and isinstance(prefill, str | None)):
        raise LabError("system and prefill must be texts.")
    switches = parse_switches(settings.get("switches", ()))
    chat = (
        bool(settings.get("chat") or settings.get("messages") or switches) or system is not None or prefill is not None
    )
    return {
        "prompt": prompt,
        "system": system,
        "messages": tuple(messages),
        "prefill": prefill,
        "switches": switches,
        "chat": chat,
    }


def framing_of(fields: Mapping[str, Any], **others: Any) -> Framing:
    """From an experiment's fields, with those of its conversation in their one form."""
    system = [] if fields["system"] is None else [Message("system", fields["system"])]
    own = {name: fields.get(name) for name in ("bos", "chat", "date", "prefill", "switches")}
    return Framing(**own, earlier=(*system, *fields["messages"]), **others)  # type: ignore[arg-type]


def framed(model: Model, text: str, settings: Mapping[str, Any], **others: Any) -> tuple[str, Framing, Edits]:
    """For a text that is only read, and so needs no whole experiment."""
    if unknown := settings.keys() - {*FRAMING_FIELDS, *EDIT_FIELDS}:
        raise LabError(f"There is no setting {sorted(unknown)[0]} here.")
    fields = {**settings, **conversation_fields(text, settings)}
    text = fields["prompt"]
    framing = framing_of(fields, **others)
    patch = [fields["patch"]] if isinstance(fields.get("patch"), Patch) else fields.get("patch", ())
    off = parse_sites(fields.get("off", ()))
    hide = parse_hidden(fields.get("hide", ()))
    return (
        text,
        framing,
        resolve_edits(model, text, framing, off, fields.get("ablate", "zero"), patch, fields.get("steer"), hide),
    )
