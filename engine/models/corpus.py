"""What a character model learns from: questions with their answers, or plain text."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class Pair(NamedTuple):
    question: str  # without its question mark
    answer: str  # with its full stop


def tidy(text: str) -> str:
    """One line in lower case, which keeps the alphabet small."""
    return " ".join(unicodedata.normalize("NFC", text.lower()).replace("’", "'").split())


def tidy_question(text: str) -> str:
    return tidy(text).rstrip("?？؟ ")


@dataclass(frozen=True)
class Corpus:
    pairs: tuple[Pair, ...] = ()  # a pair that is listed twice counts twice
    text: str = ""  # instead of pairs
    markers: tuple[str, str] = ("q", "a")

    def prompt(self, question: str) -> str:
        return f"{self.markers[0]}: {question}?\n{self.markers[1]}:"

    @staticmethod
    def reply(answer: str) -> str:
        return f" {answer}\n"

    @cached_property
    def passages(self) -> tuple[str, ...]:
        """The text as the model sees it."""
        return tuple(self.prompt(q) + self.reply(a) for q, a in self.pairs) or (self.text,)

    @cached_property
    def replies(self) -> dict[str, set[str]]:
        """Every right reply to each question."""
        replies: dict[str, set[str]] = {}
        for question, answer in self.pairs:
            replies.setdefault(question, set()).add(self.reply(answer))
        return replies

    def question_meant(self, typed: str) -> str:
        """As it was learnt, if only a full stop or an exclamation mark at its end tells the two apart."""
        question = tidy_question(typed)
        bare = question.rstrip(".! ")
        return next((each for each in (question, bare, f"{bare}.", f"{bare}!") if each in self.replies), question)

    @cached_property
    def alphabet(self) -> str:
        return "".join(sorted(set().union(*self.passages)))

    @property
    def characters(self) -> int:
        return sum(map(len, self.passages))
