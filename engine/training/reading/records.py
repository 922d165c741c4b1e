"""Pairs as JSON Lines, or as a JSON list."""

import json
import re
from typing import Any

from ...errors import LabError
from .pairs import Entry, Reading, find_columns, reading_of


def read_json_pairs(text: str) -> Reading:
    entries: list[Entry] = []
    decoder, line, position = json.JSONDecoder(), 1, 0
    # The objects of a list are read one by one too, so that each knows its line.
    between = re.compile(r"[\s,\[\]]*" if text.lstrip().startswith("[") else r"\s*")
    while (gap := between.match(text, position)) and gap.end() < len(text):
        line += gap[0].count("\n")
        try:
            record, position = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise LabError(f"line {error.lineno} is not valid JSON ({error.msg}).") from error
        except (RecursionError, ValueError) as error:
            raise LabError(f"line {line} is not JSON that can be read.") from error
        entries.append(_record(line, record))
        line += text.count("\n", gap.end(), position)
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise LabError("its list is never closed, so the file may be cut short.")
    return reading_of(entries, "JSON", [])


def _record(line: int, record: Any) -> Entry:
    if isinstance(record, dict) and isinstance(turns := record.get("messages"), list):
        spoken = [turn for turn in turns if isinstance(turn, dict) and turn.get("role") != "system"]
        if [turn.get("role") for turn in spoken] != ["user", "assistant"]:
            raise LabError(f"line {line} must hold one user message and one assistant message.")
        record = {"q": spoken[0].get("content"), "a": spoken[1].get("content")}
    if isinstance(record, dict) and "instruction" in record and isinstance(record.get("input"), str):
        record = {**record, "instruction": f"{record['instruction']} {record['input']}"}
        del record["input"]
    if not isinstance(record, dict) or not (columns := find_columns(list(record))):
        raise LabError(f'line {line} should look like {{"question": "...", "answer": "..."}}.')
    values = [list(record.values())[column] for column in columns]
    if any(isinstance(value, list | dict) or re.search("[\ud800-\udfff]", str(value)) for value in values):
        raise LabError(f"line {line}: a question and an answer must each be one text.")
    question, answer = ("" if value is None else str(value) for value in values)
    return line, question, answer
