"""Telling which form a file has, and reading it as a corpus."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from ...errors import LabError
from ...files import read_text
from ...models.corpus import Corpus
from ...tables.delimited import SEPARATORS, checked_rows
from ...tables.report import Report
from .anki import anki_records, anki_settings
from .json_records import json_records
from .marked import marked_lines, marked_records, markers_of
from .names import name_a_pair
from .records import MAX_PAIRS, corpus_of
from .tables import find_separator, table_records

MAX_ALPHABET = 8_000
MIN_TEXT = 400
FORMS = "CSV, TSV, .xlsx, Anki's text export, JSON Lines, q:/a: lines or plain text"
JSON = (".jsonl", ".ndjson", ".json")
TABLES = (".csv", ".tsv", ".tab")
WORKBOOKS = (".xlsx", ".xlsm")
CODE_FENCE = re.compile(r"(\s*```\w*\n)(.*)\n```\s*", re.DOTALL)  # as copied from a chat
# Their structure would be learnt as if it were prose, or they are no text at all.
UNREAD = (".yml", ".yaml", ".toml", ".xml", ".html", ".htm", ".rtf", ".pdf", ".doc", ".docx", ".odt", ".xls", ".ods",
          ".numbers", ".apkg", ".colpkg", ".parquet")  # fmt: skip


@dataclass(frozen=True)
class Reading:
    corpus: Corpus
    form: str
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        corpus = self.corpus
        size = f"{corpus.characters:,} characters, {len(corpus.alphabet)} different"
        if not corpus.pairs:
            return f"Plain text: {size}."
        return f"{len(corpus.pairs):,} pairs ({len(corpus.replies):,} questions) from {self.form}: {size}."


def read_corpus(path: Path, as_text: bool = False, encoding: str | None = None) -> Reading:
    report = Report()
    try:
        corpus, form = _read(path, as_text, encoding, report)
        if len(corpus.alphabet) > MAX_ALPHABET:
            raise LabError(f"it has over {MAX_ALPHABET:,} different characters, which is the limit.")
    except LabError as error:
        raise LabError(f"{path.name}: {error}") from error
    return Reading(corpus, form, report.sentences())


def _read(path: Path, as_text: bool, encoding: str | None, report: Report) -> tuple[Corpus, str]:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS and not as_text:
        from ...tables.workbook import workbook_rows

        rows = workbook_rows(path, report, name_a_pair, MAX_PAIRS)
        return corpus_of(table_records(rows, report), report), "a workbook"
    if suffix in UNREAD and not as_text:
        raise LabError(f"{suffix} files are not read. Save it as {FORMS}.")
    text = read_text(path, encoding, report.note)
    if not text.strip():
        raise LabError("the file is empty.")
    if not as_text and (pairs := _pairs(text, suffix, report)):
        return pairs
    return _plain(text), "plain text"


def _pairs(text: str, suffix: str, report: Report) -> tuple[Corpus, str] | None:
    if fenced := CODE_FENCE.fullmatch(text):
        text = "\n" * fenced[1].count("\n") + fenced[2]  # the lines keep their numbers
    if suffix in JSON or re.match(r'\s*\[?\s*\{\s*"', text):
        return corpus_of(json_records(text, report), report), "JSON"
    lines = text.split("\n")
    if settings := anki_settings(lines):
        return corpus_of(anki_records(lines, settings, report), report), "an Anki export"
    if suffix not in TABLES and (marked := marked_lines(text)):
        markers = markers_of(marked)
        return corpus_of(marked_records(marked, report), report, markers), "{}:/{}: text".format(*markers)
    separator, is_table = find_separator(lines)
    if is_table or suffix in TABLES:
        records = table_records(checked_rows(lines, separator, report), report)
        return corpus_of(records, report), f"{SEPARATORS[separator]}-separated columns"
    return None


def _plain(text: str) -> Corpus:
    if len(text) < MIN_TEXT:
        raise LabError(
            f"no pairs were found, and {len(text)} characters are too few for plain text (at least {MIN_TEXT}). "
            "Write pairs as lines that start with q: and a:, or as two columns."
        )
    return Corpus(text=unicodedata.normalize("NFC", text))
