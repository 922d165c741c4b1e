"""Telling which form a file has."""

import re
import unicodedata
from pathlib import Path

from ...errors import LabError
from ...files import read_text
from ...models.corpus import Corpus
from .marked import read_marked
from .pairs import Reading
from .records import read_json_pairs
from .tables import read_table

MAX_ALPHABET = 8_000
MIN_TEXT = 400


def read_corpus(path: Path, as_text: bool = False) -> Reading:
    text = read_text(path)
    try:
        if not text.strip():
            raise LabError("the file is empty.")
        reading = (None if as_text else _pairs(text, path.suffix.lower())) or _plain(text)
        if len(reading.corpus.alphabet) > MAX_ALPHABET:
            raise LabError(f"it has over {MAX_ALPHABET:,} different characters, which is the limit.")
    except LabError as error:
        raise LabError(f"{path.name}: {error}") from error
    return reading


def _pairs(text: str, suffix: str) -> Reading | None:
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\[?\s*\{\s*"', text):
        return read_json_pairs(text)
    if suffix in (".csv", ".tsv", ".tab"):
        return read_table(text, certain=True)
    return read_marked(text) or read_table(text, certain=False)


def _plain(text: str) -> Reading:
    if len(text) < MIN_TEXT:
        raise LabError(
            f"no pairs were found, and {len(text)} characters are too few for plain text (at least {MIN_TEXT}). "
            "Write pairs as lines that start with q: and a:, or as two columns."
        )
    return Reading(Corpus(text=unicodedata.normalize("NFC", text)), "plain text")
