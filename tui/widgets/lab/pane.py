"""What the Lab's panes share: the view, and the ways of naming a token or a head."""

from dataclasses import dataclass
from functools import partial

from rich.cells import cell_len

from ....engine.transformer.config import Head
from ...drawing.inks import heat
from ...drawing.marks import column
from ...drawing.rows import Row, Span
from ...state.lab import Lab
from ...state.lab_view import View
from ...text import clip, left, quoted, reserving, token_text, visible
from ..pane import Pane

WIDEST_COLUMN = 12
NOT_YET = "This pane fills in with the first token of the answer."


@dataclass(frozen=True)
class Column:
    """The room of one token, where tokens stand side by side."""

    position: int
    text: str
    width: int


class LabPane(Pane):
    def __init__(self, name: str, lab: Lab) -> None:
        super().__init__(name)
        self.lab = lab

    @property
    def view(self) -> View:
        return self.lab.view

    @property
    def token_name(self) -> str:
        """Of the token at the cursor."""
        return quoted(self.view.label(self.view.position))

    @property
    def followed_name(self) -> str:
        """Of the pinned target, or else of the token at the cursor."""
        target, label = self.view.target, self.view.model.label
        return quoted(label(target.token)) + ("" if target.versus is None else f" less {quoted(label(target.versus))}")

    def head_name(self, head: Head) -> str:
        return f"{head} (off)" if head in self.view.off else str(head)

    def head_label(self, head: Head) -> Span:
        view, width = self.view, self.label_width
        if head in view.off:
            return Span(f"{head}✗".ljust(width), "bad", partial(self.lab.choose_head, head))
        ink = "accent bold" if head == view.choices.head else "soft"
        return Span(str(head).ljust(width), ink, partial(self.lab.choose_head, head))

    @property
    def label_width(self) -> int:
        return len(str(self.view.model.heads[-1])) + 2

    def columns(self, positions: range, room: int, least_width: int = 1) -> list[Column]:
        """As many as fit, in the order of `positions`."""
        columns = []
        for position in positions:
            text = clip(reserving(token_text(self.view.label(position))), WIDEST_COLUMN)
            width = max(cell_len(text), least_width)
            room -= width
            if room < 0:
                break
            columns.append(Column(position, text, width))
        return columns

    def column_names(self, columns: list[Column], marks: dict[int, str]) -> Row:
        """`marks` gives some positions an ink of their own."""
        row = []
        for each in columns:
            ink = "dim" if each.position < self.view.start else ""
            if each.text in "·↵":
                ink = "faint"
            go_there = partial(self.lab.go_to, each.position)
            if each.position in marks:
                row += [
                    Span(each.text, marks[each.position], go_there),
                    Span(left("", each.width - cell_len(each.text))),
                ]
            else:
                row.append(Span(left(each.text, each.width), ink, go_there))
        return row

    def strip(self, head: Head, columns: list[Column], values: list[float | None], height: int) -> list[Row]:
        """A column for each token, from 0 to 1, with the head's name beside the lowest row."""
        rows: list[Row] = [[Span(" " * self.label_width)] for _ in range(height - 1)] + [[self.head_label(head)]]
        for each, value in zip(columns, values, strict=True):
            ink = "faint" if head in self.view.off or value is None else heat(value)
            if each.position == self.view.position and value is not None:
                ink += " band"
            filled = each.width - 1 if each.width > 2 else each.width
            go_there = partial(self.lab.go_to, each.position)
            for row, glyph in zip(rows, " " * height if value is None else column(value, height), strict=True):
                row.append(Span((glyph * filled).ljust(each.width), ink, go_there))
        return rows

    def target_name(self, position: int) -> str:
        is_sink = position == 0 and self.view.model.is_pretrained
        return "the first token" if is_sink else quoted(self.view.label(position))

    def first_token_remark(self) -> str:
        """Where it is left out of "looks most at", and yet gets most."""
        view = self.view
        row = view.weights(view.choices.head, view.position)
        if row is None or not view.focus.skips_first or len(row) < 2 or row.argmax():
            return ""
        return f"That leaves out the first token, which gets {row[0]:.0%}."

    def in_context(self, position: int, width: int, ink: str) -> Row:
        """A token among its neighbours, so that one can tell which 't' is meant."""
        view = self.view
        own = clip(token_text(view.label(position)), width)
        before = visible("".join(map(view.label, range(max(position - width, 0), position))))
        after = visible("".join(map(view.label, range(position + 1, min(position + width, view.position)))))
        spare = width - cell_len(own)
        after = left(after[: spare // 3], spare // 3)
        before = before[-width:]
        while cell_len(before) > spare - cell_len(after):
            before = before[1:]
        padding = " " * (spare - cell_len(after) - cell_len(before))
        return [Span(padding + before, "faint"), Span(own, ink), Span(after, "faint")]
