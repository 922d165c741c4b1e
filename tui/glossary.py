"""The field's terms, each in a few plain sentences."""

import tomllib
from functools import cache

from ..engine.files import ASSETS


@cache
def glossary() -> dict[str, str]:
    terms = tomllib.loads((ASSETS / "glossary.toml").read_text("utf-8"))
    return {term: " ".join(terms[term].split()) for term in sorted(terms, key=str.lower)}
