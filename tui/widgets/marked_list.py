"""Textual's list, with a mark on the chosen line, so that it shows without colour too."""

from rich.segment import Segment
from textual.strip import Strip
from textual.widgets import OptionList


class MarkedList(OptionList):
    """Each label must begin with a space, which the mark replaces."""

    def render_line(self, y: int) -> Strip:
        line = super().render_line(y)
        style = next((segment.style for segment in line), None)
        if style and (style.meta.get("option"), style.meta.get("offset")) == (self.highlighted, (0, 0)):
            return Strip.join([Strip([Segment("▸", style)]), line.crop(1)])
        return line
