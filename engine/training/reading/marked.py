"""Pairs as text, with a marker before each question and each answer."""

import re
from collections import Counter

from ...errors import LabError, excerpt
from .pairs import ANSWER_NAMES, QUESTION_NAMES, Reading, passed_over, reading_of

MARKED_LINE = re.compile(r"\s*(?:\d+[.)]\s*)?([^\s:：\d]{1,11})\s*\d*\s*[:：៖]\s*(.*)")


def read_marked(text: str) -> Reading | None:
    """Lines that start with q: and a:. An unmarked line carries on the line directly above it."""
    lines = text.split("\n")
    marks = [(m[1].lower(), m[2]) if (m := MARKED_LINE.fullmatch(line)) else ("", line) for line in lines]
    counts = Counter(mark for mark, _ in marks)
    asked, answered = (sum(counts[name] for name in names) for names in (QUESTION_NAMES, ANSWER_NAMES))
    if not (asked and answered) or asked + answered < sum(map(bool, map(str.strip, lines))) / 10:
        return None
    entries: list[tuple[int, list[str], list[str]]] = []
    skipped: list[int] = []
    open_part: list[str] | None = None
    for number, ((mark, rest), line) in enumerate(zip(marks, lines, strict=True), 1):
        if mark in QUESTION_NAMES:
            entries.append((number, open_part := [rest], []))
        elif mark in ANSWER_NAMES:
            if not entries:
                raise LabError(f"line {number} has an answer but no question before it.")
            if entries[-1][2]:  # another right answer to the same question
                entries.append((number, entries[-1][1], []))
            (open_part := entries[-1][2]).append(rest)
        elif not line.strip():
            open_part = None
        elif entries and entries[-1][2] and line.rstrip().endswith("?"):
            raise LabError(f"line {number} looks like a question but has no q: before it: {excerpt(line)}")
        elif open_part is not None and not line.lstrip().startswith("#") and line.strip("-=*_ "):
            open_part.append(line)
        else:
            skipped.append(number)
    markers = ("в", "о") if counts["в"] or counts["вопрос"] else ("q", "a")
    joined = [(number, " ".join(question), " ".join(answer)) for number, question, answer in entries]
    return reading_of(joined, "{}:/{}: text".format(*markers), passed_over(skipped, "outside any pair"), markers)
