"""The names that people give to the parts of a pair. Columns, JSON fields, markers and speakers all use them."""

from functools import lru_cache

from ...models.corpus import tidy

QUESTION, CONTEXT, ANSWER = "question", "context", "answer"
NAMES = {
    QUESTION: "q question questions prompt instruction query front frage pregunta в вопрос вопросы សំណួរ ស",
    CONTEXT: "input context",  # joined to the question. Where there is no question, it is one
    ANSWER: "a answer answers completion response output reply back antwort respuesta réponse о ответ ответы ចម្លើយ ច",
}
LOOSE_NAMES = {  # these count only where none of the above does: beside an answer, a solution is something else
    QUESTION: "term word problem user human",
    ANSWER: "definition meaning translation solution target assistant gpt",
}
PART_OF = {name: part for table in (NAMES, LOOSE_NAMES) for part, names in table.items() for name in names.split()}


def plain_name(name: str) -> str:
    return tidy(name).strip(" :*#")


@lru_cache(maxsize=256)
def part_named(name: str) -> str | None:
    return PART_OF.get(plain_name(name))


def is_loose(name: str) -> bool:
    return any(plain_name(name) in names.split() for names in LOOSE_NAMES.values())


def name_a_pair(names: list[str]) -> bool:
    parts = set(map(part_named, names))
    return ANSWER in parts and not parts.isdisjoint((QUESTION, CONTEXT))
