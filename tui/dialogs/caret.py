"""Text with a caret. Control characters stay in the text and are drawn as signs."""

import re

from ..drawing.rows import Row, Span, clamp, window
from ..text import visible

CONTEXT = 4_000  # characters on either side of the caret that are laid out


class Typing:
    def __init__(self, text: str = "") -> None:
        self.text, self.caret = text, len(text)
        self.selected = 0 < len(text) <= 80 and "\n" not in text  # as in a form: typing replaces a short text
        self._width = 80

    def insert(self, text: str) -> None:
        self._replace(self.caret, self.caret, text)

    def _replace(self, start: int, stop: int, text: str) -> None:
        start, stop = (0, len(self.text)) if self.selected else (max(start, 0), stop)
        self.text, self.caret, self.selected = self.text[:start] + text + self.text[stop:], start + len(text), False

    def key(self, name: str) -> None:
        before, after = self.text[: self.caret], self.text[self.caret :]
        line_start, line_end = before.rfind("\n") + 1, self.caret + len(after.partition("\n")[0])
        word_start = len(re.sub(r"\S+\Z", "", before.rstrip()[-200:])) + max(len(before.rstrip()) - 200, 0)
        removals = {
            "backspace": (self.caret - 1, self.caret),
            "delete": (self.caret, self.caret + 1),
            "ctrl+u": (0, len(self.text)),
            "ctrl+w": (word_start, self.caret),
            "ctrl+k": (self.caret, line_end),
        }
        moves = {"left": self.caret - 1, "right": self.caret + 1, "pageup": 0, "pagedown": len(self.text)}
        moves |= {"home": line_start, "ctrl+a": line_start, "end": line_end, "ctrl+e": line_end}
        if len(name) == 1:
            self.insert(name)
        elif name in removals:
            self._replace(*removals[name], "")
        elif name in moves or name in ("up", "down"):
            place = moves[name] if name in moves else self._line_away(1 if name == "down" else -1)
            self.caret, self.selected = clamp(place, 0, len(self.text)), False

    def _lines(self) -> tuple[list[range], int]:
        """The characters of each line on screen, and which line has the caret."""
        first = max(self.caret - CONTEXT, 0) // CONTEXT * CONTEXT
        starts, used, last = [first], 0, min(self.caret + CONTEXT, len(self.text))
        for at in range(first, last):
            used += Span(self.text[at]).width
            if self.text[at] == "\n" or used >= self._width - 2 or (self.text[at] == " " and used >= self._width - 12):
                starts.append(at + 1)
                used = 0
        lines = [range(start, stop) for start, stop in zip(starts, [*starts[1:], last + 1], strict=True)]
        return lines, next(index for index, line in enumerate(lines) if self.caret in line)

    def _line_away(self, direction: int) -> int:
        lines, own = self._lines()
        line = lines[clamp(own + direction, 0, len(lines) - 1)]
        return line[min(self.caret - lines[own].start, len(line) - 1)]

    def rows(self, width: int, height: int) -> list[Row]:
        self._width, ink = width, "band under" if self.selected else ""
        lines, own = self._lines()
        rows: list[Row] = []
        for line in (lines[index] for index in window(len(lines), height, own)):
            if self.caret in line:
                under = visible(self.text[self.caret : self.caret + 1] or " ")
                rest = self.text[self.caret + 1 : line.stop]
                rows.append([Span(self.text[line.start : self.caret], ink), Span(under, "cursor"), Span(rest)])
            else:
                rows.append([Span(self.text[line.start : line.stop], ink)])
        return rows
