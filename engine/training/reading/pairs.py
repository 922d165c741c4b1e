"""What all forms of pairs share: the names of the two parts, the limits, and the report of what was read."""

from dataclasses import dataclass

from ...errors import LabError, excerpt
from ...models.corpus import Corpus, Pair, tidy, tidy_question

MAX_PAIRS = 20_000
MAX_PAIR_LENGTH = 480  # characters, markers included
QUESTION_NAMES = {"q", "question", "questions", "prompt", "input", "instruction", "query", "front", "frage",
                  "pregunta", "в", "вопрос", "вопросы", "សំណួរ", "ស"}  # fmt: skip
ANSWER_NAMES = {"a", "answer", "answers", "completion", "response", "output", "reply", "back", "antwort",
                "respuesta", "réponse", "о", "ответ", "ответы", "ចម្លើយ", "ច"}  # fmt: skip
ENDINGS = ".!?…。！？។៕।۔"

Entry = tuple[int, str, str]  # the line in the file, the question, the answer


@dataclass(frozen=True)
class Reading:
    corpus: Corpus
    form: str
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        corpus = self.corpus
        size = f"{corpus.characters:,} characters, {len(corpus.alphabet)} different"
        if not corpus.pairs:
            return f"Plain text: {size}."
        return f"{len(corpus.pairs):,} pairs ({len(corpus.replies):,} questions) from {self.form}: {size}."


def reading_of(entries: list[Entry], form: str, notes: list[str], markers: tuple[str, str] = ("q", "a")) -> Reading:
    if not 0 < len(entries) <= MAX_PAIRS:
        raise LabError(f"it holds {len(entries):,} pairs; from 1 to {MAX_PAIRS:,} can be learnt.")
    corpus = Corpus(tuple(_pair(*entry) for entry in entries), markers=markers)
    for (line, _, _), passage in zip(entries, corpus.passages, strict=True):
        if len(passage) > MAX_PAIR_LENGTH:
            raise LabError(
                f"the pair on line {line} is {len(passage)} characters long; the limit is {MAX_PAIR_LENGTH}."
            )
    return Reading(corpus, form, tuple(notes))


def _pair(line: int, question: str, answer: str) -> Pair:
    question, answer = tidy_question(question), tidy(answer)
    if not question or not answer:
        has, lacks = ("question", "answer") if question else ("answer", "question")
        raise LabError(f"line {line} has the {has} {excerpt(question or answer)} but no {lacks}.")
    return Pair(question, answer if answer[-1] in ENDINGS else f"{answer}.")


def find_columns(names: list[str]) -> tuple[int, int] | None:
    """Where a header has the question and the answer."""
    names = [tidy(name).strip(" :*#") for name in names]
    found = [[at for at, name in enumerate(names) if name in known] for known in (QUESTION_NAMES, ANSWER_NAMES)]
    if all(found) and any(len(places) > 1 for places in found):
        rivals = " and ".join(names[at] for at in max(found, key=len))
        raise LabError(f"the columns {rivals} could be the same thing. Rename or remove one.")
    return (found[0][0], found[1][0]) if all(found) else None


def passed_over(lines: list[int], why: str) -> list[str]:
    listed = ", ".join(map(str, lines[:8])) + (f" and {len(lines) - 8} more" if lines[8:] else "")
    return [f"Passed over, {why}: line{'s' * (len(lines) > 1)} {listed}."] if lines else []
