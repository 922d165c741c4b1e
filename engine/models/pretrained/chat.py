"""A chat template: the small program that puts a model's markup around a message."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from ...errors import LabError
from ...files import explaining
from ..conversation import Message, Switches
from .layout import TEMPLATE

if TYPE_CHECKING:
    from jinja2 import Template

OPEN_END = "\ue002"  # a character for private use


def read_template(folder: Path, settings: dict[str, Any]) -> str | None:
    if (folder / TEMPLATE).exists():
        with explaining("read", folder / TEMPLATE):
            return (folder / TEMPLATE).read_text("utf-8", "replace")
    template = settings.get("chat_template")
    if isinstance(template, list):
        named = (each for each in template if isinstance(each, dict) and each.get("name") == "default")
        template = next(named, {}).get("template")
    return template if isinstance(template, str) else None


def _refuse(reason: str) -> NoReturn:
    raise ValueError(reason)


class ChatTemplate:
    def __init__(self, source: str, special_tokens: dict[str, str], added_tokens: list[str]) -> None:
        self._source = source
        self._special_tokens = special_tokens
        self._added_tokens = added_tokens
        self.prints_date = "strftime_now" in source

    @cached_property
    def _compiled(self) -> "Template":
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
        # These tags only mark the assistant's text for training.
        return jinja.from_string(re.sub(r"(\{%-?\s*)(end)?generation(\s*-?%\})", r"\1\2with\3", self._source))

    def render(self, messages: Sequence[Message], date: str | None = None, switches: Switches = ()) -> str:
        """The conversation, and the opening of the assistant's reply. If it ends in a reply, that is left open."""
        *earlier, last = messages
        if last.role != "assistant":
            return self._run(messages, True, date, switches)
        text = self._run([*earlier, Message(last.role, f"{last.content}{OPEN_END} ")], False, date, switches)
        kept, found, rest = text.rpartition(OPEN_END)
        if not found:
            raise LabError("The model's chat template leaves the last message out, so it cannot be continued.")
        return kept if rest.startswith(" ") else kept.rstrip()  # a template that trims would have trimmed that too

    def _run(self, messages: Sequence[Message], opens_reply: bool, date: str | None, switches: Switches) -> str:
        moment = datetime.fromisoformat(date) if date else datetime.now()
        given = {
            "messages": [message._asdict() for message in messages],
            "add_generation_prompt": opens_reply,
            "tools": None,
            "documents": None,
            "raise_exception": _refuse,
            "strftime_now": moment.strftime,
        }
        for name, _ in switches:
            if name in given or not re.search(rf"\b{name}\b", self._source):
                raise LabError(f"The model's chat template has no switch {name}.")
        try:
            return self._compiled.render(self._special_tokens | dict(switches) | given)
        except Exception as error:  # a template is a program, and may fail in any way
            raise LabError(f"The model's chat template failed: {error}") from error

    @cached_property
    def _around_question(self) -> str:
        return self.render([Message("user", "\0")])

    def marks_up(self, text: str) -> bool:
        """Whether a text is in this markup already: it opens as a turn does, or goes on to the reply as one does."""
        before, _, after = self._around_question.rpartition("\0")
        start = self._special_tokens.get("bos_token", "")
        if start not in after:  # else it opens every turn, as <|im_start|> does
            before = before.removeprefix(start)
            text = text.lstrip().removeprefix(start)
        openers = [token for token in self._added_tokens if token.strip() and token in before]
        # A tail of plain words, such as "Answer:", may well be the user's own.
        has_markup = bool(re.search(r"[<\[].+[>\]]", after))
        return text.lstrip().startswith(tuple(openers)) or (has_markup and after.strip() in text)

    def start_of(self, text: str) -> str:
        """The start token that the template brings, unless a text in its markup has that already."""
        start = self._special_tokens.get("bos_token", "")
        return start if self._around_question.startswith(start) and not text.startswith(start) else ""
