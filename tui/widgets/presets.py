"""The presets, each with its reason."""

from functools import partial

from ...engine.sampling.settings import PRESETS
from ..drawing.picture import Picture
from ..drawing.rows import Row, Span, choice, wrap
from ..state.session import Session
from .pane import Pane

NAME_WIDTH = 12


class Presets(Pane):
    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name)
        self._session = session

    def _rows_for(self, width: int) -> list[Row]:
        rows = []
        for name, preset in PRESETS.items():
            ink = "mark bold" if preset.sampler == self._session.experiment.sampler else "accent"
            text = wrap([Span(f"for {preset.job}. "), Span(preset.reason, "dim")], width - NAME_WIDTH)
            for index, line in enumerate(text):
                row = [Span(("" if index else name).ljust(NAME_WIDTH), ink), *line]
                rows.append(choice(row, width, False, partial(self._session.change, sampler=preset.sampler)))
        return rows

    def wanted_height(self, width: int) -> int:
        return len(self._rows_for(width))

    def paint(self, width: int, height: int) -> Picture:
        return Picture("Presets", self._rows_for(width), readout="y chooses one.")
