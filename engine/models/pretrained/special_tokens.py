"""What a folder says of its tokens outside tokenizer.json, read as transformers reads it."""

from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer

from .layout import SETTINGS, SPECIALS, optional_json

END_OF_TEXT = "<|endoftext|>"
CLASS_DEFAULTS = {  # for a field that is absent. One that is null stays unset
    "gpt2": {"bos_token": END_OF_TEXT, "eos_token": END_OF_TEXT},
    "gptneox": {"bos_token": END_OF_TEXT, "eos_token": END_OF_TEXT},
    "llama": {"bos_token": "<s>", "eos_token": "</s>"},
    "qwen2": {"eos_token": END_OF_TEXT},
    "qwen3": {"eos_token": END_OF_TEXT},
}
FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


def read_settings(folder: Path) -> dict[str, Any]:
    """The older file, special_tokens_map.json, counts only where the settings are of the older form too."""
    settings = optional_json(folder / SETTINGS)
    return settings if "added_tokens_decoder" in settings else settings | optional_json(folder / SPECIALS)


def named_tokens(settings: dict[str, Any]) -> dict[str, str]:
    """bos_token, eos_token and the like."""
    contents = {name: _content(value) for name, value in settings.items() if name.endswith("_token")}
    return {name: content for name, content in contents.items() if content}


def default_tokens(settings: dict[str, Any], model_type: str) -> dict[str, str]:
    kind = str(settings.get("tokenizer_class") or model_type).lower().replace("_", "").partition("tokenizer")[0]
    return {name: token for name, token in CLASS_DEFAULTS.get(kind, {}).items() if name not in settings}


def add_listed_tokens(tokenizer: Tokenizer, settings: dict[str, Any]) -> None:
    """Each token that the settings list is matched whole, even where tokenizer.json does not say so."""
    listed = sorted(settings.get("added_tokens_decoder", {}).items(), key=lambda item: int(item[0]))
    tokenizer.add_tokens([_added_token(token) for _, token in listed])


def unlisted_tokens(settings: dict[str, Any], known: set[str]) -> list[AddedToken]:
    """Special tokens that are only named. They too are matched whole."""
    extra = settings.get("extra_special_tokens") or settings.get("additional_special_tokens") or []
    named = [value for name, value in settings.items() if name.endswith("_token")]
    tokens = [*named, *(extra.values() if isinstance(extra, dict) else extra)]
    return [_added_token(token, special=True) for token in tokens if _content(token) and _content(token) not in known]


def _content(token: Any) -> str:
    content = token.get("content") if isinstance(token, dict) else token
    return content if isinstance(content, str) else ""


def _added_token(token: Any, **flags: bool) -> AddedToken:
    given = {flag: token[flag] for flag in FLAGS if flag in token} if isinstance(token, dict) else {}
    return AddedToken(_content(token), **(given | flags))
