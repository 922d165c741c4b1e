"""The messages of a conversation, as people write and save them."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import LabError, excerpt
from ..files import Remark, read_text
from ..work import ignore
from .focus import Focus

ROLES = ("system", "user", "assistant", "tool")
MAX_MESSAGES = 2_000
Switches = tuple[tuple[str, bool | int | float | str | None], ...]  # a chat template's own, by name


class Message(NamedTuple):
    role: str
    content: str


class Turn(NamedTuple):
    """Where a message stands among a prompt's tokens, without the template's own."""

    name: str  # "system", "user1", "assistant1", ...
    role: str
    positions: range
    message: int | None  # its index. None for a system message that the template brings

    @property
    def focus(self) -> Focus:
        return Focus(self.name, self.positions.start, self.positions.stop, skips_first=True)


def turn_names(roles: Iterable[str]) -> list[str]:
    counts = dict.fromkeys(ROLES, 0)
    names = []
    for role in roles:
        counts[role] += 1
        names.append("system" if (role, counts[role]) == ("system", 1) else f"{role}{counts[role]}")
    return names


def _text_of(content: Any) -> str:
    """A text, or a list of parts that are all text."""
    if isinstance(content, list) and all(isinstance(part, dict) and part.get("type") == "text" for part in content):
        parts = [part.get("text") for part in content]
        content = "".join(parts) if all(isinstance(part, str) for part in parts) else None
    if not isinstance(content, str):
        raise LabError("its content must be a text.")
    return content


def _message(given: Any) -> Message:
    if isinstance(given, tuple) and len(given) == 2:
        given = dict(zip(Message._fields, given, strict=True))
    fields = {str(name).lower(): value for name, value in given.items()} if isinstance(given, Mapping) else {}
    if fields.get("tool_calls"):
        raise LabError("tool calls are not read. Write the call as the message's content.")
    if not {"role", "content"} <= fields.keys():
        raise LabError('it should look like {"role": "user", "content": "..."}.')
    if (role := str(fields["role"]).strip().lower()) not in ROLES:
        raise LabError(f"{excerpt(str(fields['role']))} is not a role. The roles are {', '.join(ROLES)}.")
    return Message(role, _text_of(fields["content"]))


def parse_messages(given: Any) -> tuple[Message, ...]:
    if not isinstance(given, list | tuple) or len(given) > MAX_MESSAGES:
        raise LabError(f"The messages must be a list of at most {MAX_MESSAGES:,}, each with a role and a content.")
    messages = []
    for number, each in enumerate(given, 1):
        try:
            messages.append(_message(each))
        except LabError as error:
            raise LabError(f"Message {number}: {error}") from error
    return tuple(messages)


def messages_in(text: str) -> tuple[Message, ...]:
    """A JSON list, an object that has one as "messages", or a message on each line."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        try:
            value = [json.loads(line) for line in text.split("\n") if line.strip()]
        except (ValueError, RecursionError):
            raise LabError(
                f"It is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})."
            ) from error
    except (ValueError, RecursionError) as error:
        raise LabError(f"It is not valid JSON ({error}).") from error
    if isinstance(value, dict):
        if value.get("tools"):
            raise LabError("Tools are not read. Describe them in the system message.")
        system = [{"role": "system", "content": value["system"]}] if value.get("system") else []
        value = system + value["messages"] if isinstance(value.get("messages"), list) else [value]
    if not (messages := parse_messages(value)):
        raise LabError("It holds no messages.")
    return messages


def read_messages(path: Path, on_guess: Remark = ignore, encoding: str | None = None) -> tuple[Message, ...]:
    text = read_text(path, encoding, on_guess)
    try:
        return messages_in(text)
    except LabError as error:
        raise LabError(f"{path.name}: {error}") from error


def parse_switches(given: Any) -> Switches:
    """From a mapping, or from words such as "enable_thinking=false". A value is JSON if it can be."""
    if isinstance(given, Mapping):
        given = given.items()
    elif isinstance(given, str):
        given = given.split(",")
    pairs = {}
    for each in given:
        if isinstance(each, str) and each.strip():
            name, equals, text = (part.strip() for part in each.partition("="))
            if not equals:
                raise LabError(f"{excerpt(each)} should be a name and a value, such as enable_thinking=false.")
            try:
                pairs[name] = json.loads(text.lower() if text.lower() in ("true", "false") else text)
            except (ValueError, RecursionError):
                pairs[name] = text
        elif not isinstance(each, str):
            pairs[each[0]] = each[1]
    for name, value in pairs.items():
        if not (isinstance(name, str) and name.isidentifier() and isinstance(value, bool | int | float | str | None)):
            raise LabError(f"The switch {excerpt(str(name))} needs a plain name, and a text, a number, true or false.")
    return tuple(sorted(pairs.items()))


def tokens_covering(pieces: Sequence[str], ends: Sequence[int], start: int, stop: int) -> range:
    """The tokens that spell a stretch of characters, given each token's text and where it ends."""
    first = bisect_right(ends, start)
    while first and not pieces[first - 1]:  # the opening bytes of a character spell nothing yet
        first -= 1
    return range(first, bisect_left(ends, stop) + 1 if stop > start else first)
