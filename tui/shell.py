"""The app as the state sees it: messages, dialogs, background work, and one update after every change."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NoReturn

from textual.actions import ActionParseResult
from textual.dom import DOMNode
from textual.timer import Timer

from ..engine.errors import explain
from .state.compute import ComputeThread, Receiver, Steps
from .state.frontend import Option
from .terminal.linked_app import LinkedApp
from .text import visible

QUICK_SECONDS = 0.03  # work that is done by then needs no progress box
MESSAGE_SECONDS = 600  # the next key takes it away
LONGEST_MESSAGE = 320


class Shell(LinkedApp):
    """It is a `Frontend`. Dialogs are imported when they are first needed, so that the first screen comes sooner."""

    def __init__(self, ascii_only: bool) -> None:
        super().__init__(ascii_only)
        self.compute = ComputeThread(self.post)
        self.has_message = self._is_update_due = False

    def update(self) -> None:
        """Bring the screen up to date with the state."""

    def changed(self) -> None:
        """Many changes in a row lead to one update."""
        if not self._is_update_due:
            self._is_update_due = True
            self.call_later(self._update_now)

    def _update_now(self) -> None:
        self._is_update_due = False
        try:
            self.update()
        except Exception as error:
            self.fail(error)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something, show a user's mistake as a message, and update the screen."""
        try:
            action()
        except Exception as error:
            self.fail(error)
        self.changed()

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """Likewise for every key's action."""
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except Exception as error:
            self.fail(error)
            return True
        finally:
            self.changed()

    def post(self, action: Callable[[], object]) -> None:
        self.call_later(self.attempt, action)

    def after(self, seconds: float, action: Callable[[], object]) -> Timer:
        return self.set_timer(seconds, partial(self.attempt, action))

    def say(self, text: str, is_error: bool = False) -> None:
        self.clear_message()
        self.has_message = True
        text = ("✗ " if is_error else "› ") + visible(text[:LONGEST_MESSAGE])
        self.notify(text, severity="error" if is_error else "information", timeout=MESSAGE_SECONDS, markup=False)

    def clear_message(self) -> None:
        if self.has_message:
            self.has_message = False
            self.call_later(self.clear_notifications)  # in turn, since a message may still be on its way

    def fail(self, error: Exception) -> None:
        if message := explain(error):
            self.say(message, is_error=True)
        else:
            self.call_later(_raise, error)

    def ask(self, title: str, text: str, accept: Callable[[str], object], advice: str) -> None:
        from .modals.editor import Editor

        self.push_screen(Editor(title, text, accept, advice))

    def choose(self, title: str, options: Sequence[Option]) -> None:
        from .modals.chooser import Chooser

        self.push_screen(Chooser(title, options))

    def wait_for(self, title: str, steps: Steps, then: Receiver, on_error: Receiver | None = None) -> None:
        from .modals.waiting import Waiting

        box = Waiting(title, partial(self.compute.cancel, "model"))

        def end(receiver: Receiver, outcome: object) -> None:
            box.action_close()
            receiver(outcome)

        self.compute.submit(
            "model", steps, partial(end, then), box.advance, partial(end, on_error or self.fail), QUICK_SECONDS
        )
        if not box.is_done:
            self.push_screen(box)


def _raise(error: Exception) -> NoReturn:
    raise error
