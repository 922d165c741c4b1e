"""The presets, each with its reason."""

from functools import partial

from ...engine.sampling.settings import PRESETS
from ..drawing.picture import Picture
from ..drawing.rows import Row, Span, choice, wrap
from ..state.session import Session
from .pane import Pane

NAME_WIDTH = 12
WIDE = 100  # from here on, each shows its settings too


class Presets(Pane):
    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name)
        self._session = session

    def _rows_for(self, width: int) -> list[Row]:
        rows = []
        for name, preset in PRESETS.items():
            ink = "mark bold" if preset.sampler == self._session.experiment.sampler else "accent"
            text = [Span(f"{name} ", ink), Span(f"for {preset.job}. "), Span(preset.reason, "dim")]
            if width >= WIDE:
                text = [Span(name.ljust(NAME_WIDTH), ink), *text[1:], Span(f"  {preset.sampler}", "faint")]
            take = partial(self._session.change, sampler=preset.sampler)
            rows += [choice(row, width, False, take) for row in wrap(text, width)]
        return rows

    def wanted_height(self, width: int) -> int:
        return len(self._rows_for(width))

    def paint(self, width: int, height: int) -> Picture:
        return Picture("Presets", self._rows_for(width), readout="y chooses one.")
