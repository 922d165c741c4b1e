"""Curves as stacked areas on labelled axes. Block characters, which every font has, give eight steps to a row."""

from collections import Counter
from collections.abc import Mapping
from itertools import groupby

import numpy as np

from ...engine.arrays import Floats
from .marks import COLUMNS
from .rows import Row, Span, clamp

AXIS_WIDTH = 5
HATCHING = "█▒▓░▒▓"  # for each area, where there are not enough colours to fill them


class Chart:
    def __init__(self, width: int, height: int, right: float, top: float, solid: bool) -> None:
        """The axes run from 0 to `right` and to `top`. Two rows go to the x axis, and one to the y axis' title."""
        self.columns = width - AXIS_WIDTH
        self.lines = max(height - 3, 2)
        self.right, self.top, self._solid = right, top, solid
        self.xs = np.linspace(0, right, self.columns)  # the value at each column
        # From the bottom up: each cell's glyph, its ink, and the ink of whatever fills most of it.
        self._cells = [[(" ", "", "")] * self.columns for _ in range(self.lines)]

    def fill(self, areas: Mapping[int, Floats]) -> None:
        """Stack areas from the bottom. Each has a colour's number, and a height for every column or the first ones."""
        colours = [*areas, None]
        for x, heights in enumerate(np.transpose(list(areas.values()))):
            edges = (np.cumsum(heights) / self.top * self.lines * 8).round()  # in eighths of a row
            owners = np.searchsorted(edges, np.arange(self.lines * 8), side="right").reshape(self.lines, 8).tolist()
            for y, eighths in enumerate(owners):
                self._cells[y][x] = self._cell([colours[owner] for owner in eighths])

    def _cell(self, eighths: list[int | None]) -> tuple[str, str, str]:
        """Given the area that each eighth of a cell lies in, from the bottom."""
        lowest, middle, highest = eighths[0], eighths[4], eighths[-1]
        ground = "" if middle is None else f"on-area{middle}"
        if lowest is None:
            return " ", "", ""
        if highest is None:
            return COLUMNS[eighths.index(None)], f"area{lowest}", ground
        if not self._solid:
            return HATCHING[(middle or 0)], f"area{(middle or 0)}", ground
        if lowest == highest:
            return " ", ground, ground
        # A cell has only two colours. Of three areas, the thinnest gives way.
        lower, upper = sorted((area for area, _ in Counter(eighths).most_common(2)), key=eighths.index)
        return COLUMNS[eighths.index(upper)], f"area{lower} on-area{upper}", ground

    def write(self, x: float, y: float, text: str, ink: str) -> None:
        """Centred on a point."""
        first = clamp(self._column(x) - len(text) // 2, 0, self.columns - len(text))
        for column, glyph in enumerate(text[: self.columns], first):
            self._put(column, self._line(y), glyph, ink)

    def rule_across(self, y: float, ink: str) -> None:
        for column in range(self.columns):
            if not self._is_edge(column, self._line(y)):
                self._put(column, self._line(y), "╌", ink)

    def rule_down(self, x: float, ink: str) -> None:
        for line in range(self.lines):
            if not self._is_edge(self._column(x), line):
                self._put(self._column(x), line, "│", ink)

    def _is_edge(self, column: int, line: int) -> bool:
        """A rule would put a dent in the curve there."""
        return self._cells[line][column][0] in COLUMNS[1:-1]

    def _put(self, column: int, line: int, glyph: str, ink: str) -> None:
        ground = self._cells[line][column][2]
        self._cells[line][column] = glyph, f"{ink} {ground}", ground

    def _column(self, x: float) -> int:
        return clamp(round(x / self.right * (self.columns - 1)), 0, self.columns - 1)

    def _line(self, y: float) -> int:
        return clamp(int(y / self.top * self.lines), 0, self.lines - 1)

    def rows(self, x_title: str, x_ticks: dict[float, str], y_title: Row, y_ticks: dict[float, str]) -> list[Row]:
        labels = {self._line(y): label for y, label in y_ticks.items()}
        rows = [y_title]
        for line in reversed(range(self.lines)):
            runs = groupby(self._cells[line], lambda cell: cell[1])
            plot = [Span("".join(cell[0] for cell in run), ink) for ink, run in runs]
            label = Span(labels.get(line, "").rjust(AXIS_WIDTH - 1), "dim")
            rows.append([label, Span("┤" if line in labels else "│", "line"), *plot])
        return rows + self._x_axis(x_title, {self._column(x): label for x, label in x_ticks.items()})

    def _x_axis(self, title: str, ticks: dict[int, str]) -> list[Row]:
        rule = "".join("┬" if column in ticks else "─" for column in range(self.columns))
        labels = ""
        for column, label in sorted(ticks.items()):
            start = AXIS_WIDTH + min(column - (len(label) - 1) // 2, self.columns - len(label))
            if start > len(labels):
                labels = labels.ljust(start) + label
        title_start = max(self.columns - len(title) - 3, 0)
        axis = [Span(" " * (AXIS_WIDTH - 1) + "╰" + rule[:title_start], "line"), Span(f" {title} ", "dim")]
        return [[*axis, Span(rule[-1], "line")], [Span(labels, "dim")]]
