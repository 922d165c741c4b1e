"""From the edits that an experiment asks for to those that act on its model."""

from collections.abc import Iterable
from dataclasses import replace

from ..arrays import Tokens
from ..edits.kinds import ABLATIONS, Hide, Patch, Steer
from ..edits.resolved import INTACT, Edits, Hidden, Patched, Steered
from ..errors import LabError, excerpt
from ..models.model import Framing, Model
from ..models.transformer_model import TransformerModel
from ..transformer.config import Head
from ..transformer.sites import Site, site_of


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
