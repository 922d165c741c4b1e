"""Keys that arrive in one packet act as if they had been pressed one by one.

Textual hands each key to whatever has the focus at that moment. But the key before it may not have opened its dialog
yet. So input waits here until the app has finished with what came before.
"""

import asyncio
from collections import deque

from textual import events
from textual.app import App
from textual.command import CommandPalette
from textual.message_pump import MessagePump
from textual.widget import Widget


def is_text_box(widget: Widget | None) -> bool:
    return widget is not None and widget.check_consume_key("a", "a")


class OrderedInputApp(App[None], inherit_bindings=False):
    def __init__(self, ansi_color: bool) -> None:
        super().__init__(ansi_color=ansi_color)
        self._inputs: deque[events.Event] = deque()
        self.has_input = False  # waiting, or being acted on

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded:
            self._inputs.append(event)
            self._start_feeding()
        else:
            await super().on_event(event)

    def press_next(self, event: events.Event) -> None:
        """Put a key or a paste ahead of those that are waiting."""
        self._inputs.appendleft(event)
        self._start_feeding()

    def _start_feeding(self) -> None:
        if not self.has_input:
            self.has_input = True
            self.run_worker(self._feed(), name="input")

    async def _feed(self) -> None:
        await self.come_to_rest()
        while self._inputs and self.return_code is None:
            event = self._inputs.popleft()
            if isinstance(self.screen, CommandPalette) and not getattr(event, "is_printable", False):
                await self._finish_search()
            await self.take_input(event)
        self.has_input = False

    async def take_input(self, event: events.Event) -> None:
        await super().on_event(event)
        await self.come_to_rest()

    async def _finish_search(self) -> None:
        while any(worker.node is self.screen and not worker.is_finished for worker in self.workers):
            await asyncio.sleep(0.001)
        await self.come_to_rest()

    async def come_to_rest(self) -> None:
        """Wait until the app, its screen and all of that screen's widgets have no message left."""
        while self.screen_stack:
            screen = self.screen
            for pump in (*self._busy(), screen, self):
                await _catch_up(pump)
            if self.screen_stack[-1:] == [screen] and not self._busy():
                return

    def _busy(self) -> list[MessagePump]:
        widgets = [widget for screen in self.screen_stack[-1:] for widget in screen.walk_children(with_self=True)]
        return [pump for pump in (*widgets, self) if pump.message_queue_size and pump.is_running]


async def _catch_up(pump: MessagePump) -> None:
    """Wait until it has handled the messages that it has now, or has closed."""
    reached = asyncio.Event()
    if pump.call_later(reached.set):
        while not reached.is_set() and pump.is_attached:
            await asyncio.sleep(0)
