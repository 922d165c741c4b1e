"""A pretrained model's tokenizer: from text to ids, and back."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tokenizers import CompiledTokenizer, Tokenizer

from ...arrays import Tokens
from ...errors import LabError
from .chat import ChatTemplate, read_template
from .layout import GENERATION, SETTINGS, TOKENIZER, optional_json
from .special_tokens import add_listed_tokens, default_tokens, named_tokens, read_settings, unlisted_tokens

# Byte-level tokenizers write each byte as a printable character: itself if it is one, else 256 and up.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {chr(256 + n): byte for n, byte in enumerate(_OTHERS)}


class Text:
    def __init__(
        self,
        tokenizer: CompiledTokenizer,
        start_token: int | None,
        end_tokens: frozenset[int],
        template: ChatTemplate | None,
        unused: frozenset[int] = frozenset(),
    ) -> None:
        """The `unused` ids only fill the vocabulary up."""
        self._tokenizer, self._unused = tokenizer, unused
        self.start_token = start_token
        self.end_tokens = end_tokens
        self.template = template
        self._anchor = self.encode("a")
        self._spelt: dict[tuple[int, bool], bytes] = {}  # the vocabulary bounds it

    def encode(self, text: str, with_specials: bool = False) -> Tokens:
        encoding = self._tokenizer.encode(text, add_special_tokens=with_specials, padding=None, truncation=None)
        return tuple(encoding.ids)

    def spellings(self, count: int) -> list[str | None]:
        return [None if token in self._unused else self._tokenizer.id_to_token(token) for token in range(count)]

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

    def stream_decoder(self, before: Tokens) -> Callable[[int], str]:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        opening = iter([not before])
        return lambda token: decoder.decode(self.bytes_of(token, next(opening, False)))

    def label(self, token: int) -> str:
        r"""A token's text, with the bytes of any incomplete character written as \xe1."""
        return self.bytes_of(token).decode(errors="backslashreplace") or f"<id {token}>"

    def token_spelt(self, text: str) -> int | None:
        """The token that adds exactly this text. Encoding the text alone may put a space before it."""
        stored = [text, text.replace(" ", "▁"), "".join(f"<0x{byte:02X}>" for byte in text.encode())]
        candidates = [*self.encode(text), *map(self._tokenizer.token_to_id, stored)]
        return next(
            (token for token in candidates if token is not None and self.bytes_of(token) == text.encode()), None
        )


def text_in(folder: Path, config: dict[str, Any]) -> Text:
    settings = read_settings(folder)
    tokenizer = _read_tokenizer(folder, settings)
    defaults = default_tokens(settings, config["model_type"])
    specials = {name: token for name, token in defaults.items() if tokenizer.token_to_id(token) is not None}
    specials |= named_tokens(settings)
    configs = (config, optional_json(folder / GENERATION))

    def ids_of(name: str) -> list[int]:
        found = [tokenizer.token_to_id(specials[name])] if specials.get(name) else []
        for value in (each.get(f"{name}_id") for each in configs):
            found += value if isinstance(value, list) else [value]
        return [token for token in found if isinstance(token, int) and token >= 0]

    source = read_template(folder, settings)
    added = [token.content for token in tokenizer.added_tokens.values()]
    template = ChatTemplate(source, specials, added) if source else None
    return Text(tokenizer, next(iter(ids_of("bos_token")), None), frozenset(ids_of("eos_token")), template)


def _read_tokenizer(folder: Path, settings: dict[str, Any]) -> CompiledTokenizer:
    if not (folder / TOKENIZER).is_file():
        raise LabError(f"{folder} has no {TOKENIZER}, so text cannot be turned into tokens.")
    try:
        tokenizer = Tokenizer.from_file(folder / TOKENIZER)
        add_listed_tokens(tokenizer, settings)
        compiled = tokenizer.compile()
        if unlisted := unlisted_tokens(settings, {token.content for token in compiled.added_tokens.values()}):
            tokenizer.add_tokens(unlisted)
            compiled = tokenizer.compile()
    except MemoryError:
        raise
    except Exception as error:  # the library raises no narrower type
        raise LabError(f"{folder / TOKENIZER} or {SETTINGS} is damaged ({error}).") from error
    return compiled
