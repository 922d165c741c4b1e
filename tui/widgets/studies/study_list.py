"""The list of studies."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import OptionList

from ....engine.studies.catalog import STUDIES
from ...drawing.picture import Picture
from ...drawing.rows import Row, Span, wrap
from ...drawing.segments import styled
from ...state.studies import Studies
from ..marked_list import MarkedList
from ..pane import Pane
from ..prose import Prose

NAMES = tuple(STUDIES)
ROOMY_WIDTH = 30  # from here on, each study shows its question


class Names(MarkedList):
    BINDINGS = [
        Binding("up", "cursor_up", "choose", key_display="↑↓"),
        Binding("enter", "select", "table", key_display="enter"),
    ]


class StudyList(Pane):
    def __init__(self, studies: Studies) -> None:
        super().__init__("list")
        self._studies = studies
        self._options = Names(*NAMES, markup=False)
        self._legend = Prose("legend", self._legend_rows)
        self._labels: list[Text] = []
        self._options.highlighted = NAMES.index(studies.name)
        self._followed = studies.name  # the list follows the state only if something else has changed that

    def compose(self) -> ComposeResult:
        yield self._options
        yield self._legend

    @property
    def focus_target(self) -> Widget:
        return self._options

    def _legend_rows(self, width: int) -> list[Row]:
        """It is shown whole, or left to `d`."""
        rows = wrap(STUDIES[self._studies.name].legend, width, "dim")
        used = sum(label.plain.count("\n") + 1 for label in self._labels) + 1
        return rows if used + len(rows) <= self.size.height else []

    def _label(self, name: str) -> Text:
        study, width = STUDIES[name], self.size.width
        rows = [[Span(f"  {name}", "faint" if study.obstacle(self._studies.session.model) else "")]]
        if width > ROOMY_WIDTH:
            rows += [[Span("    "), *row] for row in wrap(study.question, width - 6, "dim")]
        if width > ROOMY_WIDTH and self.size.height >= 4 * len(NAMES) + 2:
            rows.append([])
        return Text("\n").join(styled(row, self.app.theme) for row in rows)

    def redraw(self) -> None:
        if self._labels != (labels := [self._label(name) for name in NAMES]):
            self._labels = labels
            for index, label in enumerate(labels):
                self._options.replace_option_prompt_at_index(index, label)
        if self._followed != self._studies.name:
            self._followed = self._studies.name
            self._options.highlighted = NAMES.index(self._followed)
        self._legend.redraw()
        super().redraw()

    def on_resize(self) -> None:
        self.redraw()

    def paint(self, width: int, height: int) -> Picture:
        return Picture("Studies")

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_index == self._options.highlighted and NAMES[event.option_index] != self._studies.name:
            self._followed = NAMES[event.option_index]
            self.app.attempt(lambda: self._studies.choose(self._followed))

    def explanation(self) -> str:
        name = self._studies.name
        return (
            "One answer can mislead, so a study asks one question of all of a model's answers. The study "
            f"{name} asks: {STUDIES[name].question} Enter goes to its table, from a row to the answers behind it, "
            "and from an answer to the Lab. A study in grey does not fit this model."
        )
