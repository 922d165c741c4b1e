"""Changing the turns of the session's conversation. Forced tokens belonged to the text as it was, and go."""

from collections.abc import Sequence

from ...engine.edits.kinds import Hide
from ...engine.errors import LabError
from ...engine.generation.resolving import NO_CONVERSATION
from ...engine.models.conversation import Message, Turn
from .session import Session


def needs_template(session: Session) -> None:
    if not session.model.has_chat_template:
        raise LabError(
            f"{session.model.name} has no chat template, so it holds no conversation. Press m for an instruction model."
        )


def _messages(session: Session) -> list[Message]:
    return session.experiment.framing.conversation(session.experiment.prompt)


def hidden_positions(session: Session) -> list[Hide]:
    """What stays hidden when the turns change, and their names with them."""
    has_turns = bool(session.experiment.encoded.turns)
    return [each for each in session.experiment.hide if not (has_turns and isinstance(each.span, str))]


def take(session: Session, messages: Sequence[Message], keeps_names: bool = True) -> None:
    """Unless the turns keep their names, those that were hidden are shown again."""
    experiment = session.experiment
    hide = experiment.hide if keeps_names else hidden_positions(session)
    fields = {"switches": experiment.switches, "messages": messages, "prompt": "", "forced": (), "hide": hide}
    session.change(**NO_CONVERSATION | fields, chat=True)


def reply(session: Session, text: str) -> None:
    if not text.strip():
        raise LabError("The reply is empty.")
    session.adopt(session.experiment.replying(session.run.text, text))


def rewrite(session: Session, index: int | None, text: str) -> None:
    """With no index, it is a new system message."""
    messages = _messages(session)
    if index is None:
        messages.insert(0, Message("system", text))
    elif text.strip() or messages[index].role != "user":
        messages[index] = messages[index]._replace(content=text)
    else:
        raise LabError("The turn is empty. Backspace in the list removes one.")
    take(session, messages)


def remove(session: Session, turn: Turn) -> None:
    """A question goes with its answer, so that the roles still alternate."""
    messages = _messages(session)
    if turn.message is None:
        raise LabError("The template brings this system prompt. Enter replaces it, and space hides it.")
    first = turn.message
    is_last = first >= len(messages) - 1
    if turn.role == "assistant" and not is_last:
        first -= 1  # its question
    elif turn.role == "user" and is_last and first and messages[first - 1].role == "assistant":
        first -= 1  # the answer before the last question, which is then written again
    count = 1 if turn.role in ("system", "tool") else 2
    kept = messages[: max(first, 0)] + messages[max(first, 0) + count :]
    if not any(message.role == "user" for message in kept):
        raise LabError("A conversation needs one turn of the user's.")
    take(session, kept, keeps_names=False)
