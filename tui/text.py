"""Text for a terminal. Whatever a user or a model wrote goes through `visible` before it is shown."""

import unicodedata
from functools import lru_cache
from itertools import pairwise

from rich.cells import cell_len, set_cell_size

EIGHTHS = " ▏▎▍▌▋▊▉█"
RESERVED = "\u2007"  # a blank cell that is never sent
PICTURES = {"\n": "↵", "\t": "→"}


@lru_cache(maxsize=4096)
def _escaped(character: str) -> str:
    if character.isprintable() or unicodedata.category(character) == "Zs":
        return character
    point = ord(character)
    return PICTURES.get(character) or (f"\\x{point:02x}" if point < 256 else f"<U+{point:04X}>")


def visible(text: str, attached: bool = False) -> str:
    """Control and format characters as signs that can be seen and do nothing.

    A mark with no letter before it gets a dotted circle, unless it is `attached` to earlier text.
    """
    if not text.isprintable():
        text = "".join(map(_escaped, text))
    if text and not attached and not text.isascii() and cell_len(text[0]) == 0:
        return f"◌{text}"
    return text


def reserving(text: str) -> str:
    """A spacing mark, such as a Khmer vowel, takes a cell in some terminals and none in others. Keep one free."""
    if text.isascii():
        return text
    return "".join(
        character + RESERVED if unicodedata.category(character) == "Mc" and after != RESERVED else character
        for character, after in pairwise(f"{text} ")
    )


def visible_lines(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


def token_text(label: str) -> str:
    """A token standing alone, with its spaces shown."""
    return visible(label).replace(" ", "·") or "∅"


def quoted(label: str) -> str:
    return f"'{clip(visible(label), 24)}'"


def clip(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1) + "…" if width > 0 else ""


def left(text: str, width: int) -> str:
    text = clip(reserving(text), width)
    return text + " " * (width - cell_len(text))


def right(text: str, width: int) -> str:
    text = clip(reserving(text), width)
    return " " * (width - cell_len(text)) + text


def bar(fraction: float, width: int) -> str:
    """A bar in eighths of a cell, padded to the width."""
    whole, rest = divmod(round(min(max(fraction, 0), 1) * max(width, 0) * 8), 8)
    return ("█" * whole + EIGHTHS[rest].strip()).ljust(width)


def percent(p: float) -> str:
    """Never 0% for what is possible, nor 100% for what is uncertain."""
    if p <= 0 or p >= 1:
        return "0%" if p <= 0 else "100%"
    if p < 0.0005:
        return "<0.1%"
    return ">99.9%" if p >= 0.9995 else f"{p:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
