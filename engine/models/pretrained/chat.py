"""A chat template: the small program that puts a model's markup around a message."""

import json
import re
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from ...errors import LabError
from ...files import explaining
from .layout import TEMPLATE

if TYPE_CHECKING:
    from jinja2 import Template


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
        self._source, self._special_tokens, self._added_tokens = source, special_tokens, added_tokens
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

    def render(self, message: str, date: str | None = None, system: str | None = None) -> str:
        """One message from the user, and the opening of the assistant's reply."""
        opening = [] if system is None else [{"role": "system", "content": system}]
        moment = datetime.fromisoformat(date) if date else datetime.now()
        try:
            return self._compiled.render(
                messages=[*opening, {"role": "user", "content": message}],
                add_generation_prompt=True,
                tools=None,
                documents=None,
                raise_exception=_refuse,
                strftime_now=moment.strftime,
                **self._special_tokens,
            )
        except Exception as error:  # a template is a program, and may fail in any way
            raise LabError(f"The model's chat template failed: {error}") from error

    def around(self, part: str, message: str, date: str | None) -> tuple[str, str] | None:
        """The text before and after the "question", or the "system" message that the template puts in by itself."""
        if part == "question":
            before, _, after = self.render("\0", date).rpartition("\0")
            return before, after
        before, found, after = self.render(message, date, system="\0").partition("\0")
        whole = self.render(message, date)
        has_own = found and whole.startswith(before) and whole.endswith(after) and len(whole) > len(before + after)
        return (before, after) if has_own else None

    def marks_up(self, text: str) -> bool:
        """Whether a text is in this markup already: it opens as a turn does, or goes on to the reply as one does."""
        before, _, after = self.render("\0").rpartition("\0")
        start = self._special_tokens.get("bos_token", "")
        if start not in after:  # else it opens every turn, as <|im_start|> does
            before, text = before.removeprefix(start), text.lstrip().removeprefix(start)
        openers = [token for token in self._added_tokens if token.strip() and token in before]
        # A tail of plain words, such as "Answer:", may well be the user's own.
        has_markup = bool(re.search(r"[<\[].+[>\]]", after))
        return text.lstrip().startswith(tuple(openers)) or (has_markup and after.strip() in text)

    def start_of(self, text: str) -> str:
        """The start token that the template brings, unless a text in its markup has that already."""
        start = self._special_tokens.get("bos_token", "")
        return start if self.render("\0").startswith(start) and not text.startswith(start) else ""
