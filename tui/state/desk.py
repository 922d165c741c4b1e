"""What every screen can ask of the app: a dialog, a message, background work, a timer."""

import asyncio
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from ...engine.errors import LabError, explain
from ..dialogs.dialog import Dialog
from ..dialogs.waiting import Waiting
from .computer import Computer, Receiver, Steps

Value = TypeVar("Value")


@dataclass(frozen=True)
class Notice:
    text: str
    is_error: bool = False


class Desk:
    def __init__(self, redraw: Callable[[], object], on_fault: Callable[[Exception], object]) -> None:
        self.redraw, self._on_fault = redraw, on_fault
        self._dialog: Dialog | None = None
        self.notice: Notice | None = None
        self._loop = asyncio.get_running_loop()
        self.computer = Computer(self.post)
        self._timers: dict[str, asyncio.TimerHandle] = {}

    @property
    def dialog(self) -> Dialog | None:
        if self._dialog and self._dialog.closed:
            self._dialog = None
        return self._dialog

    def say(self, text: str, is_error: bool = False) -> None:
        self.notice = Notice(text, is_error)

    def open(self, dialog: Dialog) -> None:
        self._dialog = dialog

    def wait_for(self, title: str, steps: Steps, then: Receiver, on_error: Receiver | None = None) -> None:
        """Work behind a progress box, which escape cancels. Quick work shows no box."""
        box = self._dialog = Waiting(title, partial(self.computer.cancel, "model"))

        def end(receiver: Receiver, outcome: object) -> None:
            box.close()
            receiver(outcome)

        self.work("model", steps, partial(end, then), box.advance, partial(end, on_error or self.fail), patience=0.03)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do something, show a user's mistake as a message, and redraw."""
        try:
            action()
        except Exception as error:
            self.fail(error)
        self.redraw()

    def fail(self, error: Exception) -> None:
        if message := explain(error):
            self.say(message, is_error=True)
        else:
            self._on_fault(error)

    def post(self, action: Callable[[], object]) -> None:
        """`attempt`, from any thread."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.attempt, action)

    def work(
        self,
        slot: str,
        steps: Steps,
        on_done: Receiver,
        on_progress: Receiver = id,
        on_error: Receiver | None = None,
        patience: float = 0,
    ) -> None:
        self.computer.submit(slot, steps, on_done, on_progress, on_error or self.fail, patience)

    def later(self, name: str, seconds: float, action: Callable[[], object]) -> None:
        """One timer for each name."""
        self.never(name)

        def fire() -> None:
            del self._timers[name]
            self.attempt(action)

        self._timers[name] = self._loop.call_later(seconds, fire)

    def never(self, name: str) -> bool:
        """Call a timer off. True if it was set."""
        if timer := self._timers.pop(name, None):
            timer.cancel()
        return timer is not None

    def shut(self) -> None:
        for name in list(self._timers):
            self.never(name)
        self.computer.close()


class Lookup(Generic[Value]):
    """A value that is computed in the background whenever it is wanted for a new key."""

    def __init__(self, desk: Desk, slot: str) -> None:
        self._desk, self._slot = desk, slot
        self._key: Hashable = None
        self.value: Value | None = None  # for an earlier key until `fresh`
        self.fresh = False
        self.progress: Any = None
        self.error: str | None = None

    def want(
        self, key: Hashable, start: Callable[[], Generator[Any, None, Value]], patience: float = 0
    ) -> Value | None:
        """The value for this key, if it is there yet."""
        if key != self._key:
            self._key, self.fresh, self.progress, self.error = key, False, None, None
            self._desk.work(self._slot, start(), self._done, self._progressed, self._failed, patience)
        return self.value if self.fresh else None

    def stop(self) -> None:
        """Drop unfinished work. It starts again when it is next wanted."""
        if self._key is not None and not self.fresh and self.error is None:
            self._desk.computer.cancel(self._slot)
            self._key = None

    def clear(self) -> None:
        """Let go of the value and its key, and so of the model behind them."""
        self.stop()
        self._key = self.value = self.progress = None
        self.fresh = False

    def _done(self, value: Value) -> None:
        self.value, self.fresh = value, True

    def _progressed(self, progress: Any) -> None:
        self.progress = progress

    def _failed(self, error: Exception) -> None:
        self.value, self.error = None, explain(error) or str(error)
        if not isinstance(error, LabError):
            self._desk.fail(error)
