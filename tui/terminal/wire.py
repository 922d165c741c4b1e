"""Sending a frame as its difference from the last one.

Textual repaints whole regions without comparing them with the screen, which a slow link cannot carry.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

from rich.cells import cell_len, split_graphemes
from rich.color import Color, ColorSystem
from rich.segment import Segment
from rich.style import Style

from ..text import RESERVED

Pen = tuple[str, str, str]  # the codes for attributes, foreground and background
Run = tuple[int, str, Pen]  # column, text, pen
PLAIN_PEN = ("", "39", "49")
# Beyond Latin, Cyrillic and the signs drawn here, terminals disagree on how wide a character is.
DOUBTFUL = re.compile("[^\x20-\u02ff\u0370-\u0482\u2010-\u2027\u2190-\u22ff\u2500-\u25fc]")
ASCII = str.maketrans(
    "╭╮╰╯┏┓┗┛└┤┬┼├─━╌╸╺│┃┊▏▎▍▌▋▊▉█▁▂▃▄▅▆▇░▒▓·●○▸▲▾↑↓←→↵×…−≡∅◌‹›≈✓✗┌√÷■◆◇±\xa0",
    "+++++++++++++-=-==|#:   ||###_..--=#:+*.*o>^v^v<>$x~-E0o<>~vx+V/#*o~ ",
)
# The last line of defence, should a widget ever be given text that has not been through `visible`.
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
# Textual knows colours by their red, green and blue. Rich's way back to a number misses some of the greys.
NUMBERS = {Color.from_ansi(number).get_truecolor(): number for number in range(16, 256)}


def _colour_code(colour: Color | None, system: ColorSystem | None, foreground: bool) -> str:
    if colour is None or system is None:
        colour = Color.default()
    elif colour.triplet in NUMBERS and system == ColorSystem.EIGHT_BIT:
        colour = Color.from_ansi(NUMBERS[colour.triplet])
    else:
        colour = colour.downgrade(system)
    return ";".join(colour.get_ansi_codes(foreground))


def _pen(style: Style | None, system: ColorSystem | None) -> Pen:
    if style is None:
        return PLAIN_PEN
    switches = {"1": style.bold, "4": style.underline, "7": style.reverse, "9": style.strike}
    attributes = ";".join(code for code, is_on in switches.items() if is_on)
    return attributes, _colour_code(style.color, system, True), _colour_code(style.bgcolor, system, False)


def _change_of_pen(old: Pen, new: Pen) -> str:
    """Attributes can only be switched off all together, and that resets the colours too."""
    codes = ["0", *new] if new[0] != old[0] else [code for code, was in zip(new, old, strict=True) if code != was]
    return f"\x1b[{';'.join(filter(None, codes))}m"


def _cell_by_cell(text: str, x: int) -> str:
    """Blank the cells, then put each character in its own column, so that a wrong width shifts nothing else."""
    output = [f"\x1b[{max(cell_len(text), 1)}X"]
    for start, end, width in split_graphemes(text)[0]:
        x += width
        if DOUBTFUL.search(grapheme := text[start:end]):
            output.append(f"{grapheme.replace(RESERVED, '')}\x1b[{x + 1}G")
        else:
            output.append(grapheme)
    return "".join(output)


def in_ascii(text: str) -> str:
    """The same width, for a terminal that shows nothing else."""
    return "".join(c if c.isascii() else "?" * cell_len(c) for c in text.translate(ASCII).replace(RESERVED, " "))


class Wire:
    def __init__(self, colours: ColorSystem | None = ColorSystem.EIGHT_BIT, ascii_only: bool = False) -> None:
        self._ascii_only = ascii_only
        self._pen_of = lru_cache(4096)(partial(_pen, system=colours))
        self.reset()

    def reset(self) -> None:
        """Forget what the terminal shows, so that the next frame is sent whole."""
        self._segments: list[list[Segment]] = []
        self._shown: list[list[Run]] = []

    def difference(self, frame: Sequence[Iterable[Segment]]) -> str:
        segments = [list(row) for row in frame]
        rows = [
            self._shown[y] if [row] == self._segments[y : y + 1] else self._runs(row) for y, row in enumerate(segments)
        ]
        output: list[str] = []
        pen = ("?", "", "")  # unknown, so that the first run sets everything
        for y, (row, old) in enumerate(zip(rows, self._shown + [[]] * len(rows), strict=False)):
            at = None
            for x, text, wanted in _changes(row, old) if row != old else ():
                if x != at:
                    output.append(f"\x1b[{y + 1};{x + 1}H")
                if wanted != pen:
                    output.append(_change_of_pen(pen, wanted))
                    pen = wanted
                doubtful = DOUBTFUL.search(text)
                output.append(_cell_by_cell(text, x) if doubtful else text)
                at = None if doubtful else x + len(text)
        self._segments, self._shown = segments, rows
        return "".join([*output, "\x1b[0m"]) if output else ""

    def _runs(self, row: Iterable[Segment]) -> list[Run]:
        runs: list[Run] = []
        x = 0
        for text, style, _ in row:
            text = text if text.isprintable() else CONTROLS.sub("", text)
            runs.append((x, in_ascii(text) if self._ascii_only else text, self._pen_of(style)))
            x += cell_len(text)
        return runs


def _changes(row: list[Run], old: list[Run]) -> Iterable[Run]:
    if any(DOUBTFUL.search(text) for _, text, _ in (*row, *old)):
        yield from row  # such text may have spilt over its neighbours
        return
    old_text = "".join(text for _, text, _ in old)
    old_pens = [pen for _, text, pen in old for _ in text]
    for x, text, pen in row:
        end = x + len(text)
        if old_text[x:end] == text and old_pens[x:end].count(pen) == len(text):
            continue
        changed = [
            at for at in range(x, end) if at >= len(old_text) or old_text[at] != text[at - x] or old_pens[at] != pen
        ]
        yield changed[0], text[changed[0] - x : changed[-1] + 1 - x], pen
