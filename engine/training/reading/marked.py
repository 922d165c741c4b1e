"""Records as text, with a marker before each question and each answer."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import LabError, excerpt
from ...tables.report import Report
from .names import ANSWER, CONTEXT, QUESTION, part_named
from .records import Field, Record

MARKED_LINE = re.compile(r"\s*(?:\d+[.)]\s*)?([^\s:：\d]{1,11})\s*\d*\s*[:：៖]\s*(.*)")
LEAST_MARKED = 0.1  # of the lines: prose may hold an "A:" here and there


class Line(NamedTuple):
    number: int
    marker: str  # any word before a colon, in lower case
    part: str | None  # what that word names, if anything
    text: str


def marked_lines(text: str) -> list[Line] | None:
    """None if this is no marked text."""
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        match = MARKED_LINE.fullmatch(line)
        marker = match[1].lower() if match else ""
        part = part_named(marker) if marker else None
        lines.append(Line(number, marker, part, match[2] if match and part else line.strip()))
    counts = Counter(line.part for line in lines if line.part or line.text)
    asked = counts[QUESTION] + counts[CONTEXT]
    answered = counts[ANSWER]
    return lines if asked and answered and asked + answered >= LEAST_MARKED * counts.total() else None


def markers_of(lines: list[Line]) -> tuple[str, str]:
    """Russian pairs keep Russian markers, so that the alphabet needs no Latin letters."""
    return ("в", "о") if any(line.marker in ("в", "вопрос") for line in lines) else ("q", "a")


def marked_records(lines: list[Line], report: Report) -> Iterator[Record]:
    """A record runs from its question to the next one."""
    group: list[Line] = []
    parts: set[str | None] = set()
    for line in lines:
        follows_answer = line.part in (QUESTION, CONTEXT) and ANSWER in parts
        if follows_answer or (line.part == QUESTION and QUESTION in parts):
            yield _record(group, report)
            group = []
            parts = set()
        group.append(line)
        parts.add(line.part)
    yield _record(group, report)


def _record(lines: list[Line], report: Report) -> Record:
    _check_answers(lines)
    fields: dict[str, Field] = {}
    open_texts: list[str] | None = None  # those of the field that an unmarked line would carry on
    for line in lines:
        if line.part:
            open_texts = fields.setdefault(line.marker, Field(line.marker, [])).texts
            open_texts.append(line.text)
        elif not line.text:
            open_texts = None
        elif open_texts is None or _is_aside(line):
            report.note("Passed over, outside any pair", line.number)
        else:
            open_texts[-1] += f" {line.text}"
            report.note("Joined to the line above", line.number)
    return Record(next(line.number for line in lines if line.part), list(fields.values()))


def _is_aside(line: Line) -> bool:
    """A comment, or a rule drawn between pairs."""
    return line.text.startswith("#") or not line.text.strip("-=*_ ")


def _check_answers(lines: list[Line]) -> None:
    """Refuse what would be glued into a wrong pair: lettered choices, and a question that lacks its marker."""
    answers = [line for line in lines if line.part == ANSWER]
    for line in lines:
        if not answers or line.part or line.number < answers[0].number or _is_aside(line):
            continue
        if len(line.marker) == 1:
            raise LabError(
                f"line {line.number} looks like one of several choices: {excerpt(line.text)}. "
                "Keep only the right answer, after a:."
            )
        if line.number < answers[-1].number:
            raise LabError(
                f"line {line.number} looks like a question but has no q: before it: {excerpt(line.text)}. "
                "Mark it, or join it to the answer above."
            )
