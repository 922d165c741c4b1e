"""Records as JSON Lines, or as a JSON list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ...errors import LabError
from ...tables.report import Report
from .names import ANSWER, QUESTION, name_a_pair, part_named, plain_name
from .records import Field, Record

SPEAKER_KEYS = ("role", "from")
TEXT_KEYS = ("content", "value", "text")


def json_records(text: str, report: Report) -> Iterator[Record]:
    for line, value in _values(text):
        records = list(_records_in(value, line, report))
        if not records:
            raise LabError(
                f'line {line} should look like {{"question": "...", "answer": "..."}}, '
                "or hold the messages of a user and an assistant."
            )
        yield from records


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """Each value with its line. The items of a list are read one by one too, so that each knows its own."""
    # Numbers stay as they were written: 3.10 is not 3.1.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_without_repeats)
    is_list = text.lstrip().startswith("[")
    if is_list and not text.rstrip().endswith("]"):
        raise LabError("its list is never closed, so the file may be cut short.")
    between = re.compile(r"[\s,\[\]]*" if is_list else r"\s*")
    line, position = 1, 0
    while (gap := between.match(text, position)) and gap.end() < len(text):
        line += gap[0].count("\n")
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise LabError(f"line {error.lineno} is not valid JSON ({error.msg}).") from error
        except (RecursionError, ValueError) as error:
            raise LabError(f"line {line} cannot be read ({error}).") from error
        yield line, value
        line += text.count("\n", gap.end(), position)


def _without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(items)
    if len(fields) < len(items):
        raise ValueError("an object has the same field twice")
    return fields


def _records_in(value: Any, line: int, report: Report) -> Iterator[Record]:
    """A record, a conversation, or an object that holds lists of those, as {"data": [...]} does."""
    if not isinstance(value, dict):
        return
    if name_a_pair(list(value)):
        yield Record(line, [Field(name, _texts(item, name, line)) for name, item in value.items()])
        return
    for name, items in value.items():
        if not isinstance(items, list):
            if items:
                report.unused(name)
        elif items and all(_first_of(SPEAKER_KEYS, turn) for turn in items):
            yield _conversation(items, line, report)
        else:
            found = [list(_records_in(item, line, report)) for item in items]
            if not any(found):
                report.unused(name)
            elif not all(found):
                raise LabError(
                    f"item {found.index([]) + 1} of {name}, from line {line}, lacks a question or an answer."
                )
            for records in found:
                yield from records


def _conversation(turns: list[Any], line: int, report: Report) -> Record:
    fields = []
    for turn in turns:
        speaker = str(_first_of(SPEAKER_KEYS, turn))
        if plain_name(speaker) == "system":
            report.note("The system message is left out", line)
        else:
            fields.append(Field(speaker, _texts(_first_of(TEXT_KEYS, turn), speaker, line)))
    if [part_named(field.name) for field in fields] != [QUESTION, ANSWER]:
        raise LabError(f"line {line} must hold one user message and one assistant message.")
    return Record(line, fields)


def _first_of(keys: tuple[str, ...], value: Any) -> Any:
    items = value.items() if isinstance(value, dict) else ()
    return next((item for key, item in items if plain_name(key) in keys), None)


def _texts(value: Any, name: str, line: int) -> list[str]:
    """A text, a list of texts, or objects that hold them, as {"text": "..."} does."""
    if value is None:
        return []
    if isinstance(value, list):
        return [text for item in value for text in _texts(item, name, line)]
    if isinstance(value, dict) and (inner := _first_of(TEXT_KEYS, value)) is not None:
        return _texts(inner, name, line)
    text = value if isinstance(value, str) else json.dumps(value)
    if part_named(name) and (isinstance(value, dict) or re.search("[\ud800-\udfff]", text)):
        raise LabError(f"line {line}: the {name} must be a text.")
    return [text]
