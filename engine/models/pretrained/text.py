"""A pretrained model's tokenizer, special tokens and chat template."""

import codecs
import json
import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

from tokenizers import Tokenizer

from ...arrays import Tokens
from ...errors import LabError
from ...files import explaining, read_json

TOKENIZER, SETTINGS, TEMPLATE = "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"
SPECIALS, GENERATION = "special_tokens_map.json", "generation_config.json"

# Byte-level tokenizers write each byte as a printable character: itself if it is one, else 256 and up.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {chr(256 + n): byte for n, byte in enumerate(_OTHERS)}


def optional_json(path: Path) -> dict[str, Any]:
    return read_json(path) if path.exists() else {}


class Text:
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        if not (folder / TOKENIZER).is_file():
            raise LabError(f"{folder} has no {TOKENIZER}, so text cannot be turned into tokens.")
        try:
            self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        except Exception as error:  # the library raises no narrower type
            raise LabError(f"{folder / TOKENIZER} is damaged ({error}).") from error
        settings = optional_json(folder / SPECIALS) | optional_json(folder / SETTINGS)
        self.specials: dict[str, Any] = {
            name: value.get("content") if isinstance(value, dict) else value
            for name, value in settings.items()
            if name.endswith("_token") and isinstance(value, str | dict)
        }
        configs = (config, optional_json(folder / GENERATION))
        self.end_tokens = frozenset(self._special_ids("eos_token", configs))
        self.start_token = next(iter(self._special_ids("bos_token", configs)), None)
        for name, token in (
            ("bos_token", self.start_token),
            ("eos_token", min(self.end_tokens, default=None)),
        ):
            if token is not None:
                self.specials.setdefault(name, self._tokenizer.id_to_token(token))
        self.template = _template(folder, settings)
        self._anchor = self.encode("a")
        self._spelt: dict[tuple[int, bool], bytes] = {}  # the vocabulary bounds it

    def _special_ids(self, name: str, configs: tuple[dict[str, Any], ...]) -> list[int]:
        found = [self._tokenizer.token_to_id(self.specials[name])] if self.specials.get(name) else []
        for config in configs:
            value = config.get(f"{name}_id")
            found += value if isinstance(value, list) else [value]
        return [token for token in found if isinstance(token, int) and token >= 0]

    def encode(self, text: str, with_specials: bool = False) -> Tokens:
        encoding = self._tokenizer.encode(text, add_special_tokens=with_specials, padding=None, truncation=None)
        return tuple(encoding.ids)

    def bytes_of(self, token: int, opens_text: bool = False) -> bytes:
        """The bytes that a token adds. Some tokenizers drop the space before the first word of a text."""
        if (token, opens_text) not in self._spelt:
            self._spelt[token, opens_text] = self._spell_out(token, opens_text)
        return self._spelt[token, opens_text]

    def _spell_out(self, token: int, opens_text: bool) -> bytes:
        stored = self._tokenizer.id_to_token(token) or ""  # the output matrix may have spare rows
        before = () if opens_text else self._anchor
        whole, start = (self._tokenizer.decode(ids, skip_special_tokens=False) for ids in ((*before, token), before))
        if "\ufffd" in whole:  # only a part of a character
            if byte := re.fullmatch("<0x([0-9A-F]{2})>", stored):
                return bytes.fromhex(byte[1])
            if all(character in BYTE_OF for character in stored):
                return bytes(BYTE_OF[character] for character in stored)
        return whole[len(start) :].encode()

    def decode(self, ids: Tokens, before: Tokens = ()) -> str:
        spelt = (self.bytes_of(token, at == 0 and not before) for at, token in enumerate(ids))
        return b"".join(spelt).decode(errors="replace")

    def speller(self, before: Tokens) -> Callable[[int], str]:
        decoder, opening = codecs.getincrementaldecoder("utf-8")("replace"), iter([not before])
        return lambda token: decoder.decode(self.bytes_of(token, next(opening, False)))

    def label(self, token: int) -> str:
        r"""A token's text, with the bytes of any incomplete character written as \xe1."""
        return self.bytes_of(token).decode(errors="backslashreplace") or f"<id {token}>"

    def chat(self, message: str) -> str:
        """One message from the user, and the opening of the assistant's reply."""
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        def refuse(reason: str) -> NoReturn:
            raise ValueError(reason)

        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
        jinja.globals.update(raise_exception=refuse, strftime_now=lambda form: datetime.now().strftime(form))
        # These tags only mark the assistant's text for training.
        template = re.sub(r"(\{%-?\s*)(end)?generation(\s*-?%\})", r"\1\2with\3", self.template or "")
        try:
            return jinja.from_string(template).render(
                messages=[{"role": "user", "content": message}],
                add_generation_prompt=True,
                tools=None,
                documents=None,
                **self.specials,
            )
        except Exception as error:  # a template is a program, and may fail in any way
            raise LabError(f"The model's chat template failed: {error}") from error


def _template(folder: Path, settings: dict[str, Any]) -> str | None:
    if (folder / TEMPLATE).exists():
        with explaining("read", folder / TEMPLATE):
            return (folder / TEMPLATE).read_text("utf-8", "replace")
    template = settings.get("chat_template")
    if isinstance(template, list):
        template = next((t.get("template") for t in template if t.get("name") == "default"), None)
    return template if isinstance(template, str) else None
