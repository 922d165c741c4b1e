"""The top line: the model, and a tab for each screen."""

from functools import partial

from ...engine.models.addresses import public_name
from ..drawing.picture import Picture
from ..drawing.rows import Span, spread, width_of
from ..keys import SCREENS
from ..state.workbench import Workbench
from ..text import clip, visible
from ..wording import shape_of
from .pane import Pane


class Header(Pane):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__("header")
        self._workbench = workbench

    def _tab(self, name: str) -> Span:
        label = f"{name}…" if name == "Train" and self._workbench.is_training else name
        return Span(f" {label} ", "tab" if name == self._workbench.screen else "dim", partial(self.app.show, name))

    def paint(self, width: int, height: int) -> Picture:
        model, tabs = self._workbench.session.model, [*map(self._tab, SCREENS)]
        room, name = width - width_of(tabs) - 1, visible(model.name)
        if beside := self._workbench.session.inquiry.beside:
            name = f"{name} vs {visible(public_name(beside))}"
            name = (
                name if len(name) + 9 <= room else " vs ".join(each.rpartition("/")[2] for each in name.split(" vs "))
            )
        is_short = len(name.rpartition("/")[2]) + 9 + 11 * self._workbench.offers_lessons > room
        title = [Span(" " if is_short else " llmlab  ", "accent bold")]
        if width_of(title) + len(name) > room:
            name = clip(name.rstrip("/").rpartition("/")[2], room - width_of(title))
        title.append(Span(name, "bold", self.app.action_models))
        shape = [Span(f" · {shape_of(model)}", "dim")]
        offer = [Span("  L lessons", "good", self.app.action_lessons)] if self._workbench.offers_lessons else []
        title += next((extra for extra in (shape + offer, offer) if width_of(title + extra) <= room), [])
        return Picture("", [spread(title, tabs, width)])
