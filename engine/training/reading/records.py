"""Every format is read into records of named fields. Here a record becomes pairs."""

from collections.abc import Iterable
from typing import NamedTuple

from ...errors import LabError, excerpt
from ...models.corpus import Corpus, Pair, tidy, tidy_question
from ...tables.report import Report
from .names import ANSWER, CONTEXT, QUESTION, is_loose, part_named

MAX_PAIRS = 20_000
MAX_PAIR_LENGTH = 480  # characters, markers included
ENDINGS = ".!?…。！？។៕।۔"


class Field(NamedTuple):
    name: str
    texts: list[str]  # only an answer may have several: each of them is right


class Record(NamedTuple):
    line: int
    fields: list[Field]


def corpus_of(records: Iterable[Record], report: Report, markers: tuple[str, str] = ("q", "a")) -> Corpus:
    pairs: list[Pair] = []
    layout = Corpus(markers=markers)
    for record in records:
        for pair in _pairs_in(record, report):
            length = len(layout.prompt(pair.question) + layout.reply(pair.answer))
            if length > MAX_PAIR_LENGTH:
                raise LabError(
                    f"the pair on line {record.line} is {length} characters long; the limit is {MAX_PAIR_LENGTH}."
                )
            pairs.append(pair)
        if len(pairs) > MAX_PAIRS:
            raise LabError(f"line {record.line} brings it to {len(pairs):,} pairs; the limit is {MAX_PAIRS:,}.")
    if not pairs:
        raise LabError("it holds no pairs.")
    return Corpus(tuple(pairs), markers=markers)


def _pairs_in(record: Record, report: Report) -> list[Pair]:
    parts: dict[str, list[Field]] = {QUESTION: [], CONTEXT: [], ANSWER: []}
    for field in record.fields:
        if part := part_named(field.name):
            parts[part].append(field._replace(texts=[text for text in field.texts if text.strip()]))
        elif any(field.texts):
            report.unused(field.name)
    for rivals in (parts[QUESTION], parts[ANSWER]):
        if len(rivals) > 1 and not all(is_loose(field.name) for field in rivals):
            for field in [field for field in rivals if is_loose(field.name)]:
                rivals.remove(field)
                report.unused(field.name)
        if len(rivals) > 1:
            names = " and ".join(field.name for field in rivals)
            raise LabError(f"on line {record.line}, {names} could be the same thing. Rename or remove one.")

    question = _question(parts[QUESTION] + parts[CONTEXT], record.line, report)
    answers = [tidy(text) for field in parts[ANSWER] for text in field.texts]
    if not question or not answers:
        if not question and not answers:
            raise LabError(f"line {record.line} has neither a question nor an answer.")
        has, lacks = (QUESTION, ANSWER) if question else (ANSWER, QUESTION)
        raise LabError(f"line {record.line} has the {has} {excerpt(question or answers[0])} but no {lacks}.")
    if len(answers) > 1:
        report.note("Several right answers, each learnt as a pair", record.line)
    return [Pair(question, answer if answer[-1] in ENDINGS else f"{answer}.") for answer in answers]


def _question(fields: list[Field], line: int, report: Report) -> str:
    """The question, followed by any context that it comes with."""
    if any(len(field.texts) > 1 for field in fields):
        raise LabError(f"line {line}: a question must be one text, not a list.")
    if fields and not fields[0].texts and part_named(fields[0].name) == QUESTION:
        return ""  # a context does not make up for a question that was left blank
    for field in fields[1:]:
        if field.texts:
            report.note(f"The {field.name} is joined to the question", line)
    return tidy_question(" ".join(text for field in fields for text in field.texts))
