"""Pairs as JSON Lines, or as a JSON list."""

import json
import re
from typing import Any

from ...errors import LabError
from .pairs import Entry, Reading, find_columns, reading_of


def read_json_pairs(text: str) -> Reading:
    records: list[tuple[int, Any]] = []
    decoder, position, line, gap = json.JSONDecoder(), 0, 1, re.compile(r"\s*")
    while (blank := gap.match(text, position)) and blank.end() < len(text):
        line += blank[0].count("\n")
        try:
            value, position = decoder.raw_decode(text, blank.end())
        except json.JSONDecodeError as error:
            raise LabError(f"line {error.lineno} is not valid JSON ({error.msg}).") from error
        except (RecursionError, ValueError) as error:
            raise LabError(f"line {line} is not JSON that can be read.") from error
        records += [(line, record) for record in (value if isinstance(value, list) else [value])]
        line += text.count("\n", blank.end(), position)
    return reading_of([_record(*record) for record in records], "JSON", [])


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
