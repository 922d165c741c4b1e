"""The forms that add an edit, or change one."""

from ...engine.analysis.pairs import positions_of
from ...engine.edits.kinds import Edit, Hide, Patch, Steer, parse_hidden
from ...engine.errors import LabError
from ...engine.transformer.sites import parse_sites, positions_name, site_names
from ..flags import FROM_AT, LAYER, STRENGTH
from ..state.lab import Lab
from .form import Field, Form

SITES = "L1.mlp and L1.attn are sublayers, L1H0 a head and L1N7 a neuron. @4 or @4-7 limits one to those positions."


def _site_form(lab: Lab, old: Edit | None) -> Form:
    def accept(text: str) -> None:
        lab.edits.add(*parse_sites(text), replacing=old)

    usual = f"L{lab.choices.head.layer}.mlp@{max(lab.view.position - 1, 0)}"  # where the cursor's token was chosen
    return Form("Switch off", [Field("sites", str(old or usual), SITES)], accept)


def _hide_form(lab: Lab, old: Edit | None) -> Form:
    def accept(text: str) -> None:
        try:
            hidden = parse_hidden(text)
        except LabError:
            hidden = (Hide(positions_name(positions_of(lab.view.model, lab.view.tokens, text.strip("'\"")))),)
        lab.edits.add(*hidden, replacing=old)

    advice = "Words of the text, positions such as 3-4, question or system. No head may then look at them."
    return Form("Hide a stretch of the text", [Field("hide", str(old or lab.view.position), advice)], accept)


def _steer_form(lab: Lab, old: Edit | None) -> Form:
    def accept(towards: str, against: str, layer: str, strength: str) -> None:
        steer = Steer(towards.split(" | "), against.split(" | "), int(LAYER.parse(layer)), STRENGTH.parse(strength))
        lab.edits.add(steer, replacing=old)

    model = lab.view.model
    usual = old if isinstance(old, Steer) else Steer(*model.opposites)
    layer = model.layers // 2 if usual.layer is None else usual.layer
    several = "Several, separated by | between spaces, give their mean."
    fields = [
        Field(
            "towards",
            " | ".join(usual.towards),
            f"A short sentence in the mood or on the topic wanted. {several}",
            True,
        ),
        Field("against", " | ".join(usual.against), f"One like it, but for that. {several}", True),
        Field("layer", str(layer), f"From 0 to {model.layers - 1}. The middle ones tend to steer best."),
        Field("strength", f"{usual.strength:g}", "Afterwards ← and → turn it. Below 0 it steers the other way."),
    ]
    return Form("Steer", fields, accept)


def _patch_form(lab: Lab, old: Edit | None) -> Form:
    def accept(sites: str, source: str, after: str, at: str) -> None:
        start = int(FROM_AT.parse(at)) if at.strip() else None
        lab.edits.add(*(Patch(name, source, after, start) for name in site_names(parse_sites(sites))), replacing=old)

    site = f"L{lab.choices.head.layer}.stream@{lab.view.start - 1}"
    usual = old if isinstance(old, Patch) else Patch(site, lab.view.run.experiment.prompt)
    fields = [
        Field("sites", str(usual.site), f"L1.stream is the stream as it enters layer 1. {SITES}"),
        Field("from", usual.source, "The other prompt, whose values are put in there.", True),
        Field("answer so far", usual.after, "What follows that prompt, if the site lies in the answer.", True),
        Field("its position", "" if usual.at is None else str(usual.at), "Where to take them from, if not the same."),
    ]
    return Form("Patch", fields, accept, first=1)


def edit_form(lab: Lab, kind: str, old: Edit | None = None) -> Form:
    return {"off": _site_form, "hide": _hide_form, "steer": _steer_form, "patch": _patch_form}[kind](lab, old)
