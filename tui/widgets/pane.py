"""What all panes have in common: painted rows inside a border, clicks, the wheel and selection."""

from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from ..drawing.inks import THEMES
from ..drawing.picture import Picture
from ..drawing.rows import Row, click_at, exactly, fit, inked, text_of
from ..drawing.segments import segments_of, styled
from ..reports.report import Report
from ..text import RESERVED

if TYPE_CHECKING:
    from ..app import LabApp

NARROWEST = 14  # cells. In less, nothing is painted
CORNERS = 2  # cells less for an edge's labels than for the content


class Pane(Widget):
    """A subclass gives `paint`, `explanation` and, if it has figures of its own, `report`."""

    if TYPE_CHECKING:

        @property
        def app(self) -> "LabApp": ...  # type: ignore[override]

    def __init__(self, name: str) -> None:
        super().__init__(id=name)
        self.auto_links = False
        self.is_chosen = False  # it has the focus, or will have it again when a dialog closes
        self.picture = Picture("")
        self._rows: list[Row] = []
        self._lines: list[list[Segment]] = []
        self._edges: object = None
        self._painted_size: Size | None = None
        self._wanted_height = 0
        self._is_rendering = False

    def paint(self, width: int, height: int) -> Picture:
        """Given the room inside the border. It must change nothing and start no work."""
        raise NotImplementedError

    def explanation(self) -> str:
        """A few plain sentences, with the figures that are on show."""
        return ""

    def report(self) -> Report | None:
        return None

    def wanted_height(self, width: int) -> int:
        """Inside the border, where `app.tcss` says that the height is auto."""
        return 0

    def action_down(self, by: int) -> None:
        """Choose a line further down, or up if `by` is below 0."""

    def wheel(self, by: int) -> None:
        """The mouse's wheel was turned over it."""
        self.action_down(by)

    @property
    def focus_target(self) -> Widget:
        return self

    @property
    def has_solid_colours(self) -> bool:
        return self.app.theme in THEMES

    def redraw(self) -> None:
        """Paint again. Textual is only troubled if the picture has changed."""
        if self.styles.is_auto_height and self._wanted_height != self.wanted_height(self.size.width):
            self.refresh(layout=True)
        if self._paint():
            self.refresh()

    def _paint(self) -> bool:
        width, height = self._painted_size = self.size
        self.picture = self.paint(width, height) if width >= NARROWEST and height else Picture("")
        rows = [inked(row, "faint") for row in self.picture.rows] if self.picture.stale else self.picture.rows
        self._rows = [fit(row, width) for row in exactly(rows, height)]
        before = self._lines
        self._lines = [segments_of(row, self.app.theme) for row in self._rows]
        self._label_edges(width)
        return self._lines != before

    def _label_edges(self, width: int) -> None:
        edges = self.picture.edges(width - CORNERS, self.is_chosen)
        segments = [segments_of(edge, self.app.theme) for edge in edges]
        if segments != self._edges:
            self._edges = segments
            self.border_title, self.border_subtitle = (styled(edge, self.app.theme) for edge in edges)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if self.children:
            return super().get_content_height(container, viewport, width)
        self._wanted_height = self.wanted_height(width)
        return self._wanted_height

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._painted_size != self.size:
            self._paint()
        self._is_rendering = True
        try:
            return super().render_lines(crop)
        finally:
            self._is_rendering = False

    def render_line(self, y: int) -> Strip:
        line = Strip(self._lines[y] if y < len(self._lines) else [], self.size.width)
        if not self._is_rendering:  # Textual is asking what lies under the pointer. Offsets are too dear for frames
            return line.apply_offsets(0, y)
        if self.text_selection and (span := self.text_selection.get_span(y)):
            start, end = (len(line.text) if index == -1 else index for index in span)
            cuts = [Strip([Segment(line.text[:index])]).cell_length for index in (start, end)]
            selected = Segment.apply_style(line.crop(*cuts), post_style=Style(reverse=True))
            return Strip.join([line.crop(0, cuts[0]), Strip(selected), line.crop(cuts[1])])
        return line

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        lines = selection.extract("\n".join(map(text_of, self._rows))).replace(RESERVED, "").split("\n")
        return "\n".join(line.rstrip() for line in lines), "\n"

    def on_mouse_down(self, event: events.MouseDown) -> None:
        at = event.get_content_offset(self)
        if event.button == 1 and at is not None and (click := click_at(self._rows[at.y], at.x)):
            self.app.attempt(click)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # a second click acts on a line, and should not select the whole pane

    def on_mouse_scroll_up(self) -> None:
        self.app.attempt(lambda: self.wheel(-1))

    def on_mouse_scroll_down(self) -> None:
        self.app.attempt(lambda: self.wheel(1))
