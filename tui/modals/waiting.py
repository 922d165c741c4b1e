"""A progress box."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import ProgressBar, Static

from .dialog import Dialog


class Waiting(Dialog):
    BINDINGS = [Binding("escape", "cancel")]

    def __init__(self, title: str, cancel: Callable[[], object]) -> None:
        super().__init__()
        self._title, self._cancel = title, cancel
        self._bar = ProgressBar(total=1, show_eta=False)
        self._note = Static(id="note", markup=False)

    def compose(self) -> ComposeResult:
        yield self.box(self._title, {"esc": "cancel"}, self._bar, self._note)

    def advance(self, fraction: float) -> None:
        self._bar.update(progress=fraction)
        self._note.update(getattr(fraction, "text", ""))

    def action_cancel(self) -> None:
        self._cancel()
        self.action_close()

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # a stray click should not end a long download
