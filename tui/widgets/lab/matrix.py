"""One head's whole attention matrix: a row for each query, a column for each key."""

from functools import partial

from ...bindings import pane_bindings
from ...drawing.marks import cell, weight_legend
from ...drawing.picture import Picture, more
from ...drawing.rows import Row, Span, choice, clamp, fit, window, wrap
from ...reports.commands import attention_command
from ...reports.report import Report
from ...state.lab import Lab
from ...text import clip, left, quoted, token_text
from .head_rows import HeadRows
from .pane import NOT_YET, Column

HEADING_ROWS = 2
ASIDE = 19  # cells, for where a row looks most


class Matrix(HeadRows):
    BINDINGS = pane_bindings("Lab", {"up down": "head", "space": "switch", "escape": "back", "enter": ""})

    def __init__(self, lab: Lab) -> None:
        super().__init__("matrix", lab)

    def wheel(self, by: int) -> None:
        self.lab.go_to(self.view.position + by)

    @property
    def _query(self) -> int:
        """The token at the cursor was chosen at the position before it."""
        return self.view.position - 1

    def _keys_in_view(self, count: int, room: int) -> list[Column]:
        least, most = (1, 3) if self.view.model.writes_characters else (2, 8)
        size = clamp(room // max(count, 1), least, most)
        columns = []
        for position in window(count, room // size, self._query - room // size // 2 + 5):
            text = token_text(self.view.label(position))
            if len(text) > size:
                text = clip(text.lstrip("·") or text, size + 1)[:-1] or text[:1]
            columns.append(Column(position, text, size))
        return columns

    def paint(self, width: int, height: int) -> Picture:
        view = self.view
        title = f"Attention matrix of {self.head_name(view.choices.head)}"
        if not view.run.steps:
            return Picture(title, wrap(NOT_YET, width, "dim"))
        label = 8 if view.model.writes_characters else 11
        room, count = width - label - ASIDE, len(view.tokens) - 1
        queries = window(count, height - HEADING_ROWS, self._query)
        keys = self._keys_in_view(queries.stop, room)
        target = view.looks_at(view.choices.head, view.position)
        names = self.column_names(keys, {target[0]: "target"} if target else {})
        rows = [
            [Span(" " * label + "key → the token that is looked at", "dim")],
            [Span("query ↓".ljust(label), "dim"), *fit(names, room), Span("  looks most at", "dim")],
            *(self._row(query, keys, label, width) for query in queries),
        ]
        readout = f"Each row sums to 100%. The marked row chose {self.token_name}.", "Rows sum to 100%."
        return Picture(title, rows, more(queries, count), readout, weight_legend())

    def _row(self, query: int, keys: list[Column], label: int, width: int) -> Row:
        view, head = self.view, self.view.choices.head
        weights = view.weights(head, query + 1)
        target = view.looks_at(head, query + 1)
        seen = [] if weights is None else [key for key in keys if key.position <= query]
        cells = [cell(float(weights[key.position]), key.width) for key in seen if weights is not None]
        is_chosen = query == self._query
        ink = "dim" if query < view.start else ""
        if is_chosen:
            ink = "mark bold"
        row = [Span("▸ " if is_chosen else "  ", "mark"), Span(left(token_text(view.label(query)), label - 2), ink)]
        row += fit(cells, width - label - ASIDE)
        if target:
            row += [Span(" "), *self.in_context(target[0], ASIDE - 6, "bold under"), Span(f"{target[1]:5.0%}", "dim")]
        return choice(row, width, is_chosen, partial(self.lab.go_to, query + 1))

    @property
    def _finding(self) -> str:
        view = self.view
        if not (target := view.looks_at(view.choices.head, view.position)):
            return ""
        query = quoted(view.label(self._query))
        return (
            f"The query of {query} gives the key of {self.target_name(target[0])} {target[1]:.0%}, "
            f"and from there the model chose {self.token_name}."
        )

    def explanation(self) -> str:
        return (
            f"All of head {self.view.choices.head}'s attention. Each row is a token that looks, called the query. Each "
            "column is a token that is looked at, called the key. A brighter cell is a larger weight. The upper right "
            f"is empty, because no token may look at a later one. {self._finding}"
        )

    def report(self) -> Report:
        view = self.view
        positions = view.attention.positions if view.attention else range(0)
        known = {position - 1: view.weights(view.choices.head, position) for position in positions}
        names = [f"key {key}: {view.label(key)}" for key in range(max(known, default=-1) + 1)]
        rows = [
            {"query": query, "text": view.label(query)}
            | dict.fromkeys(names)
            | dict(zip(names, row.tolist(), strict=False))
            for query, row in known.items()
            if row is not None
        ]
        command = attention_command(view.run)
        return Report.on(view.run.experiment, self.picture.title, self._finding, rows, command)
