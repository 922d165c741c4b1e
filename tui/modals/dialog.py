"""What all dialogs have in common."""

from typing import TYPE_CHECKING

from rich.segment import Segment
from textual import events
from textual.binding import Binding
from textual.containers import VerticalGroup
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widget import Widget

from ..drawing.inks import style_of
from ..drawing.rows import Span
from ..drawing.segments import styled

if TYPE_CHECKING:
    from ..app import LabApp


class Veil(ModalScreen[None]):
    """The screen shows through it in one faint ink. Textual's own blending is slow, and muddy in 256 colours."""

    if TYPE_CHECKING:

        @property
        def app(self) -> "LabApp": ...  # type: ignore[override]

    def render_lines(self, crop: Region) -> list[Strip]:
        faint = style_of("faint", self.app.theme)
        behind = self.app.frame(self.app.tab)
        texts = [behind[y].text if y < len(behind) else "" for y in crop.line_range]
        return [Strip([Segment(text, faint)]).crop_extend(crop.x, crop.right, faint) for text in texts]


class Dialog(Veil):
    BINDINGS = [Binding("escape", "close"), Binding("ctrl+c", "app.copy_or_quit")]
    is_done = False

    def box(self, title: str, hints: dict[str, str], *content: Widget) -> Widget:
        """`hints` are keys and what they do."""
        box = VerticalGroup(*content, id="box")
        box.border_title = styled([Span(title, "accent bold")], self.app.theme)
        keys = [span for key, does in hints.items() for span in (Span(f"  {key}", "accent"), Span(f" {does}", "dim"))]
        box.border_subtitle = styled(keys, self.app.theme)[2:]
        return box

    def action_close(self) -> None:
        """What it led to may have opened another box over it. Then it goes when that one does."""
        self.is_done = True
        if self.is_active:
            self.dismiss()
            self.app.changed()

    def on_screen_resume(self) -> None:
        if self.is_done:
            self.action_close()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:  # beside the box
            self.action_close()
