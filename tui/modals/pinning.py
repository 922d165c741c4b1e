"""The form that pins a target."""

from ...engine.analysis.targets import Target, check_versus, spelling, token_meant
from ...engine.errors import LabError
from ...engine.models.model import Model
from ..state.session import Session
from .form import Field, Form

SPACES = "A word gets the space that it would have in the text; one in 'quotes' is taken as it stands."


def in_quotes(spelt: str) -> str:
    return f"'{spelt}'" if spelt else ""


def pin_fields(target: str, versus: str, otherwise: str) -> list[Field]:
    return [
        Field("target", in_quotes(target), f"The token to follow. {otherwise} {SPACES}"),
        Field(
            "versus", in_quotes(versus), "A rival, if you like. Then the measure is the target's logit less its logit."
        ),
    ]


def pin_typed(model: Model, target: str, versus: str, before: str) -> tuple[dict[str, str], str]:
    """An inquiry's fields, and a remark if only a text's first token is followed."""
    check_versus(target or None, versus or None)
    if not target:
        return {"target": "", "versus": ""}, ""
    token, remark = token_meant(model, target, before)
    rival, other_remark = token_meant(model, versus, before) if versus else (None, "")
    if token == rival and (remark or other_remark):
        raise LabError(f"Both begin with the token '{model.label(token)}', so they cannot be told apart there.")
    Target(token, rival)
    spelt = {"target": spelling(model, token), "versus": "" if rival is None else spelling(model, rival)}
    return spelt, f"{remark} {other_remark}".strip()


def pin_form(session: Session, chosen: int | None, is_picked: bool, before: str) -> Form:
    """The token that is chosen in the bars is offered as the target or, if one is pinned, as its rival."""

    def accept(target: str, versus: str) -> None:
        pin, remark = pin_typed(session.model, target, versus if target else "", before)
        session.inquire(**pin)
        if remark:
            session.frontend.say(remark)

    target, versus = session.inquiry.target, session.inquiry.versus
    offered = "" if chosen is None else spelling(session.model, chosen)
    is_rival = bool(target) and is_picked and offered != target
    fields = pin_fields(target or offered, offered if is_rival else versus, "An empty box unpins it.")
    return Form("Pin a target", fields, accept, first=int(is_rival))
