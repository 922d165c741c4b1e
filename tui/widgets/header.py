"""The top line: the model, and a tab for each screen."""

from functools import partial
from os.path import commonprefix

from ...engine.models.addresses import public_name
from ..drawing.picture import Picture
from ..drawing.rows import Span, spread, width_of
from ..keys import SCREENS
from ..state.workbench import Workbench
from ..text import clip, visible
from ..wording import shape_of
from .pane import Pane

BRAND, OFFER = " llmlab  ", "  L lessons"


class Header(Pane):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__("header")
        self._workbench = workbench

    def _tab(self, name: str) -> Span:
        label = f"{name}…" if name == "Train" and self._workbench.is_training else name
        return Span(f" {label} ", "tab" if name == self._workbench.screen else "dim", partial(self.app.show, name))

    def _model_names(self, room: int) -> str:
        session = self._workbench.session
        names = [visible(session.model.name)]
        if session.inquiry.beside:
            names.append(visible(public_name(session.inquiry.beside)))
            if len(BRAND + " vs ".join(names)) > room:
                names = [name.rpartition("/")[2].removesuffix(".gguf") for name in names]
            if len(" " + " vs ".join(names)) > room:  # keep what tells them apart
                shared = commonprefix(names).rfind("-") + 1
                names = [name[shared:] for name in names]
        return " vs ".join(names)

    def paint(self, width: int, height: int) -> Picture:
        model = self._workbench.session.model
        tabs = [self._tab(screen) for screen in SCREENS]
        room = width - width_of(tabs) - 1
        name = self._model_names(room)
        offer = [Span(OFFER, "good", self.app.action_lessons)] if self._workbench.offers_lessons else []
        has_brand = len(BRAND + name.rpartition("/")[2]) + width_of(offer) <= room
        title = [Span(BRAND if has_brand else " ", "accent bold")]
        if width_of(title) + len(name) > room:
            name = clip(name.rstrip("/").rpartition("/")[2], room - width_of(title))
        title.append(Span(name, "bold", self.app.action_models))
        shape = [Span(f" · {shape_of(model)}", "dim")]
        title += next((extra for extra in (shape + offer, offer) if width_of(title + extra) <= room), [])
        return Picture("", [spread(title, tabs, width)])
