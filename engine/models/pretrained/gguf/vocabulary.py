"""A GGUF file's tokenizer, put together again for the `tokenizers` library."""

import json
from typing import Any

from tokenizers import Tokenizer

from ....errors import LabError, excerpt
from ..chat import ChatTemplate
from ..text import Text
from .header import Header

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED = range(1, 6)
CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD = r"[^\r\n\p{L}\p{N}]?"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"


def _by_words(digits: int) -> str:
    return rf"{CONTRACTIONS}|{LEAD}\p{{L}}+|\p{{N}}{{1,{digits}}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}"


def _by_letter_case(ending: str, digits: int) -> str:
    words = rf"{LEAD}{UPPER}*{LOWER}+{ending}|{LEAD}{UPPER}+{LOWER}*{ending}"
    return rf"{words}|\p{{N}}{{1,{digits}}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{SPACES}"


# How a text is split before the merges. A file holds only the name. None is GPT-2's own way.
SPLITS = {
    **dict.fromkeys(("gpt-2", "olmo", "smollm", "starcoder")),
    **dict.fromkeys(("llama-bpe", "llama3", "smaug-bpe", "dbrx"), _by_words(3)),
    **dict.fromkeys(("qwen2", "deepseek-r1-qwen"), _by_words(1)),
    "tekken": _by_letter_case("", 1),
    "gpt-4o": _by_letter_case(f"{CONTRACTIONS}?", 3),
}
SINGLE_DIGITS = ("smollm", "starcoder")
COMPOSED = ("olmo", "qwen2", "deepseek-r1-qwen")  # the text is brought to Unicode's form NFC first
WHOLE_PIECES = ("llama-bpe", "llama3", "tekken")  # a piece that is a token skips the merges. These add a start token
SURE_TURN_ENDS = ["<|eot_id|>", "<end_of_turn>"]  # even where there is no chat template
TURN_ENDS = (*SURE_TURN_ENDS, "<|im_end|>", "<|end|>")  # files often name only the end of a text


def tokenizer_kind(header: Header) -> tuple[str, str]:
    """Its model, and the name of its way of splitting. Old files have no such name."""
    path = header.paths[0]
    model = str(header.metadata.get("tokenizer.ggml.model"))
    if model not in ("gpt2", "llama"):
        raise LabError(f"{path} has a tokenizer of the kind {excerpt(model)}. Those supported are gpt2 and llama.")
    architecture = str(header.metadata.get("general.architecture"))
    usual = {"gpt2": "gpt-2", "qwen2": "qwen2", "llama": "llama-bpe"}.get(architecture)
    split = str(header.metadata.get("tokenizer.ggml.pre") or usual)
    if model == "gpt2" and split not in SPLITS:
        raise LabError(
            f"{path} has a tokenizer that splits text as {excerpt(split)}. Those known are {', '.join(SPLITS)}."
        )
    return model, split


class Vocabulary:
    def __init__(self, header: Header) -> None:
        self._path = header.paths[0]
        self._architecture = header.metadata.get("general.architecture")
        self._values = {key.removeprefix("tokenizer.ggml."): value for key, value in header.metadata.items()}
        self._model, self._split = tokenizer_kind(header)
        self._tokens = self._list("tokens", str)
        self._types = [NORMAL] * len(self._tokens)
        if "token_type" in self._values:
            self._types = self._list("token_type", int, len(self._tokens))

    def _list(self, key: str, kind: type, length: int | None = None) -> list[Any]:
        values = self._values.get(key)
        if not (isinstance(values, list) and values and isinstance(values[0], kind) and length in (None, len(values))):
            raise LabError(f"{self._path} is damaged: its tokenizer.ggml.{key} is missing, or does not fit its tokens.")
        return values

    def _id(self, name: str) -> int | None:
        token = self._values.get(f"{name}_token_id")
        return token if type(token) is int and 0 <= token < len(self._tokens) else None

    def _byte_level(self) -> dict[str, Any]:
        pattern = SPLITS[self._split]
        own = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
        steps: list[dict[str, Any]] = [own | {"use_regex": pattern is None}]
        if pattern:
            steps.insert(0, {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False})
        if self._split in SINGLE_DIGITS:
            steps.insert(0, {"type": "Digits", "individual_digits": True})
        return {
            "normalizer": {"type": "NFC"} if self._split in COMPOSED else None,
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
            "decoder": own | {"use_regex": True},
            "model": {"merges": self._list("merges", str), "ignore_merges": self._split in WHOLE_PIECES},
        }

    def _merges_by_score(self) -> list[tuple[str, str]]:
        """SentencePiece joins the neighbours whose union scores best. So each way to cut a token in two is a merge."""
        scores = self._list("scores", float, len(self._tokens))
        known = set(self._tokens)
        ranked = sorted((at for at, kind in enumerate(self._types) if kind == NORMAL), key=lambda at: -scores[at])
        tokens = map(self._tokens.__getitem__, ranked)
        return [
            (token[:cut], token[cut:])
            for token in tokens
            for cut in range(1, min(len(token), 256))
            if token[:cut] in known and token[cut:] in known
        ]

    def _sentence_piece(self) -> dict[str, Any]:
        def replacing(old: str, new: str) -> dict[str, Any]:
            return {"type": "Replace", "pattern": {"String": old}, "content": new}

        before = [replacing(" ", "▁")]
        after = [replacing("▁", " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
        if self._values.get("add_space_prefix", self._architecture != "gemma3"):
            before.insert(0, {"type": "Prepend", "prepend": "▁"})
            after.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
        return {
            "normalizer": {"type": "Sequence", "normalizers": before},
            "pre_tokenizer": None,
            "decoder": {"type": "Sequence", "decoders": after},
            "model": {"merges": self._merges_by_score(), "byte_fallback": True},
        }

    def _matched_whole(self) -> list[dict[str, Any]]:
        """Phi-3's markup takes the white space after it along."""
        is_phi = self._architecture == "phi3" and self._model == "llama"
        return [
            {"id": at, "content": token, "special": kind != USER_DEFINED, "single_word": False, "normalized": False}
            | {"lstrip": False, "rstrip": is_phi and token not in ("<unk>", "<s>", "<|endoftext|>")}
            for at, (token, kind) in enumerate(zip(self._tokens, self._types, strict=True))
            if kind in (UNKNOWN, CONTROL, USER_DEFINED) and token
        ]

    def _post_processor(self) -> dict[str, Any] | None:
        """The tokens that are put around a plain prompt."""
        added: dict[str, Any] = {}

        def special(name: str, is_wanted: bool) -> list[dict[str, Any]]:
            if not is_wanted or (token := self._id(name)) is None:
                return []
            added[name] = {"id": name, "ids": [token], "tokens": [self._tokens[token]]}
            return [{"SpecialToken": {"id": name, "type_id": 0}}]

        usually_starts = self._model == "llama" or self._split in WHOLE_PIECES
        start = special("bos", self._values.get("add_bos_token", usually_starts))
        end = special("eos", self._values.get("add_eos_token", False))
        if not added:
            return None
        single = [*start, {"Sequence": {"id": "A", "type_id": 0}}, *end]
        pair = [*single, {"Sequence": {"id": "B", "type_id": 1}}]
        return {"type": "TemplateProcessing", "single": single, "pair": pair, "special_tokens": added}

    def text(self) -> Text:
        parts = self._byte_level() if self._model == "gpt2" else self._sentence_piece()
        ids: dict[str, int] = {}
        for index, token in enumerate(self._tokens):
            ids.setdefault(token, index)  # of twins, the first
        parts["model"] |= {"type": "BPE", "vocab": ids}
        whole = self._matched_whole()
        parts |= {"version": "1.0", "added_tokens": whole, "post_processor": self._post_processor()}
        try:
            tokenizer = Tokenizer.from_str(json.dumps(parts, ensure_ascii=False)).compile()
        except MemoryError:
            raise
        except Exception as error:  # the library raises no narrower type
            raise LabError(f"{self._path} has a damaged tokenizer ({error}).") from error
        source = self._values.get("tokenizer.chat_template")
        source = source if isinstance(source, str) else ""
        used = [token for token in TURN_ENDS if token in source] if source else SURE_TURN_ENDS
        turn_ends = map(ids.get, used)
        ends = frozenset(at for at in (*map(self._id, ("eos", "eot", "eom")), *turn_ends) if at is not None)
        named = {"bos_token": "bos", "eos_token": "eos", "unk_token": "unknown", "pad_token": "padding"}
        specials = {name: self._tokens[at] for name, key in named.items() if (at := self._id(key)) is not None}
        template = ChatTemplate(source, specials, [each["content"] for each in whole]) if source else None
        unused = frozenset(at for at, kind in enumerate(self._types) if kind == UNUSED)
        return Text(tokenizer, self._id("bos"), ends, template, unused)
