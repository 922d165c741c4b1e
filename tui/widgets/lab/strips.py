"""The Attention pane: a strip for each head, with a column under each token."""

from ....engine.analysis.attention import MEASURES, Measure
from ....engine.transformer.config import Head
from ...bindings import pane_bindings
from ...drawing.inks import heat
from ...drawing.marks import column_legend
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, clamp, fit, inked, wrap
from ...reports.commands import attention_command
from ...reports.report import Report
from ...state.lab import Lab
from .head_rows import HeadRows
from .pane import NOT_YET, Column

VALUE_WIDTH = 5
MEANINGS = {
    "share": "how much of a head's attention went to {focus}",
    "strongest": "the largest weight that a head gave any one {unit}",
    "entropy": "how widely a head spread its attention, in bits",
    "distance": "how far back a head looked, on average",
}


class Strips(HeadRows):
    BINDINGS = pane_bindings(
        "Lab", {"up down": "head", "a": "measure", "v": "matrix", "space": "switch", "f": "span", "enter": ""}
    )

    def __init__(self, lab: Lab) -> None:
        super().__init__("strips", lab)
        self._scrolled_to = 0  # the position of the first column

    @property
    def _measure(self) -> Measure:
        return MEASURES[self.view.choices.measure]

    async def action_enter(self) -> None:  # type: ignore[override]
        await self.screen.run_action("toggle_pane('matrix')")

    def redraw(self) -> None:
        if self.view.run.steps and self.size and (columns := self._columns_in_view(self.size.width)):
            self._scrolled_to = columns[0].position
        super().redraw()

    def _aside_width(self, width: int) -> int:
        if width < 60:
            return VALUE_WIDTH
        return 22 if self.view.model.writes_characters else 26

    def _room(self, width: int) -> int:
        return width - self.label_width - self._aside_width(width) - 1

    def _columns_in_view(self, width: int) -> list[Column]:
        """From the answer's start if the cursor allows, and otherwise moving as little as possible."""
        view = self.view
        room = self._room(width)
        total = len(view.tokens)
        position = view.position
        may_spread = view.model.writes_characters and room > 60
        least_width = clamp(room // max(len(view.run.steps), 1), 1, 3) if may_spread else 1
        leading = self.columns(range(min(position + 2, total - 1), 0, -1), room, least_width)
        earliest = leading[-1].position if leading else position
        if not view.in_prompt and earliest <= view.start:
            first = view.start
        else:
            first = min(max(self._scrolled_to, earliest), position)
        return [each for each in self.columns(range(first, total), room, least_width) if each.position < view.end]

    def _value(self, head: Head, position: int) -> float | None:
        row = self.view.weights(head, position)
        return None if row is None else float(self._measure.of(row, self.view.focus))

    def paint(self, width: int, height: int) -> Picture:
        view = self.view
        heads = self.heads_in(height - 1)
        title = f"Attention · {self._measure.title.format(focus=view.focus.name)}"
        if not heads or not view.run.steps:
            return Picture(title, wrap(NOT_YET, width, "dim"))
        columns = self._columns_in_view(width)
        aside = self._aside_width(width)
        rows = [self._heading(columns, width)]
        for head in heads:
            values = [(self._value(head, each.position), self._measure.ceiling(each.position)) for each in columns]
            fractions = [None if value is None else value / ceiling for value, ceiling in values]
            *upper, lowest = self.strip(head, columns, fractions, (height - 1) // len(heads))
            rows += [*upper, [*fit(lowest, width - aside), *self._aside(head, aside)]]
        most = "100%" if self._measure.ceiling(view.position) == 1 else "most possible"
        title_says_it = view.choices.measure == "share" and view.focus == view.foci[1]
        status = ("the first token is left out", "") if view.focus.skips_first and not title_says_it else ()
        return Picture(title, rows, status, self._readout(), legend=column_legend("0", most, heat))

    def _heading(self, columns: list[Column], width: int) -> Row:
        view = self.view
        has_earlier = bool(columns) and columns[0].position not in (1, view.start)
        has_later = bool(columns) and columns[-1].position < view.end - 1
        return [
            Span(("‹ " if has_earlier else "").rjust(self.label_width), "accent"),
            *fit(self.column_names(columns, {view.position: "cursor"}), self._room(width)),
            Span("›" if has_later else " ", "accent"),
            Span(" here   looks most at" if self._aside_width(width) > VALUE_WIDTH else " here", "dim"),
        ]

    def _aside(self, head: Head, width: int) -> Row:
        view = self.view
        value = self._value(head, view.position)
        target = view.looks_at(head, view.position)
        if value is None or target is None:
            return []
        aside = [Span(self._measure.form.format(value).rjust(VALUE_WIDTH), "bold")]
        if width > VALUE_WIDTH:
            ink = "target" if head == view.choices.head else "bold under"
            context = self.in_context(target[0], width - 2 * VALUE_WIDTH - 2, ink)
            aside += [Span("  "), *context, Span(f"{target[1]:{VALUE_WIDTH}.0%}", "dim")]
        return inked(aside, "faint") if head in view.off else aside

    def _readout(self) -> tuple[str, ...]:
        view = self.view
        value = self._value(view.choices.head, view.position)
        if value is None:
            return ("",)
        figure = self._measure.form.format(value)
        who = self.head_name(view.choices.head)
        did = self._measure.sentence.format(value=figure, focus=view.focus.name, unit=view.model.unit)
        verb = "Before" if view.in_prompt else "Choosing"
        return f"{verb} {self.token_name}, {who} {did}.", f"{who} {did}.", f"{who} at {self.token_name}: {figure}"

    def explanation(self) -> str:
        view, head = self.view, self.view.choices.head
        if not (target := view.looks_at(head, view.position)):
            return NOT_YET
        meaning = MEANINGS[view.choices.measure].format(focus=view.focus.name, unit=view.model.unit)
        return (
            f"To choose each {view.model.unit}, every attention head shares out 100% of its attention over the text "
            f"so far. {head} means layer {head.layer}, head {head.number}. A column's height is {meaning}. "
            f"{self._readout()[0]} It looked most at {self.target_name(target[0])}, with {target[1]:.0%}: that one "
            f"is marked blue in the text. {self.first_token_remark()}"
        )

    def report(self) -> Report:
        view, field = self.view, self.view.choices.measure
        rows = [
            {"position": position, "text": view.label(position)}
            | {f"{head} {field}": self._value(head, position) for head in view.choices.rows}
            for position in (view.attention.positions if view.attention else ())
            if position < len(view.tokens) and (view.in_prompt or position >= view.start)
        ]
        command = attention_command(view.run)
        return Report.on(view.run.experiment, self.picture.title, self._readout()[0], rows, command, view)
