"""Finding each message among a prompt's tokens.

The template is run once more with a marker in place of each message. What stands between the markers is its own
markup. All is compared without white space, which templates trim and tokenizers add.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate

from ...errors import LabError
from ..conversation import Message, Turn, tokens_covering, turn_names

MARKER = re.compile("\ue000(\\d+)\ue001")
Render = Callable[[Sequence[Message]], str]


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFD", text).split())


def _stretches(text: str, messages: Sequence[Message], render: Render, is_strict: bool) -> dict[int, range] | None:
    """Each message's characters, by its index. Unless `is_strict`, the template may have shortened any of them."""
    marked = render([Message(role, f"\ue000{index}\ue001") for index, (role, _) in enumerate(messages)])
    opening, *rest = MARKER.split(_squeezed(marked))
    if (position := text.find(opening)) < 0:
        return None
    position = position + len(opening)
    stretches = {}
    for index, markup in zip(map(int, rest[::2]), rest[1::2], strict=True):
        content = _squeezed(messages[index].content)
        if text.startswith(content + markup, position):
            end = position + len(content)
        elif (is_strict and index) or (end := text.find(markup, position)) < 0:
            return None
        stretches[index] = range(position, end)
        position = end + len(markup)
    return stretches


def turns_in(pieces: Sequence[str], messages: Sequence[Message], render: Render) -> tuple[Turn, ...]:
    """`pieces` are the tokens' texts. Where the markup cannot be told from the messages, there are no turns."""
    squeezed = list(map(_squeezed, pieces))
    text = "".join(squeezed)
    ends = list(accumulate(map(len, squeezed)))
    stretches, added = None, 0
    if messages[0].role != "system":  # the template may bring one of its own
        with suppress(LabError):
            stretches = _stretches(text, [Message("system", ""), *messages], render, is_strict=True)
        added = int(bool(stretches and stretches.get(0)))
    if not added:
        with suppress(LabError):
            stretches = _stretches(text, messages, render, is_strict=False)
    roles = [message.role for message in messages]
    if added:
        roles.insert(0, "system")
    names = turn_names(roles)
    turns = []
    for index, stretch in (stretches or {}).items():
        positions = tokens_covering(pieces, ends, stretch.start, stretch.stop)
        turns.append(Turn(names[index], roles[index], positions, index - added if index >= added else None))
    return tuple(turns)
