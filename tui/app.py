"""The Textual app: it feeds the workbench with keys, pastes and clicks, and shows the rows it draws."""

import asyncio
import signal
import sys
import time

from rich.console import RenderableType
from textual import events
from textual.app import App, ComposeResult
from textual.driver import Driver
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from .drawing.segments import segments_of
from .terminal.pacing import Pacer
from .terminal.wire import Wire
from .workbench import Host, Opening, Workbench


class Board(Widget):
    """The whole screen. It is drawn when Textual asks, so a burst of keys costs one frame."""

    DEFAULT_CSS = "Board { width: 100%; height: 100%; }"
    ALLOW_SELECT = False

    def __init__(self, owner: "LabApp") -> None:
        super().__init__()
        self._owner = owner
        self._strips: list[Strip] = []
        self._drawn_size: object = None

    def invalidate(self) -> None:
        self._drawn_size = None
        self.refresh()

    def strips(self) -> list[Strip]:
        if self._drawn_size != self.size and self.size:
            self._drawn_size, palette = self.size, self._owner.palette
            rows = self._owner.workbench.draw(*self.size)
            self._strips = [Strip(segments_of(row, palette), self.size.width) for row in rows]
        return self._strips

    def render_lines(self, crop: Region) -> list[Strip]:
        return [strip.crop(crop.x, crop.right) for strip in self.strips()[crop.y : crop.bottom]]


class LabApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, opening: Opening, theme: str | None = None, ascii_only: bool = False) -> None:
        super().__init__(ansi_color=True)
        self._opening, self._first_theme = opening, theme
        self._wire, self._pacer = Wire(ascii_only), Pacer()
        self._held_frame: asyncio.TimerHandle | None = None
        self.board = Board(self)

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            return super().get_driver_class()
        from .terminal.driver import SturdyDriver

        return SturdyDriver

    @property
    def palette(self) -> str:
        colours = self.console.color_system
        if self.no_color or colours is None:
            return "none"
        return self.workbench.theme if colours in ("256", "truecolor") or self.is_headless else "basic"

    def on_load(self) -> None:
        host = Host(self.board.invalidate, self._repaint, self.copy_to_clipboard, self._quit, self._handle_exception)
        self.workbench = Workbench(self._opening, host)
        self.workbench.theme = self._first_theme or self.workbench.theme
        del self._opening  # or its model would stay in memory for good

    def compose(self) -> ComposeResult:
        yield self.board

    def on_mount(self) -> None:
        if sys.platform != "win32" and not self.is_headless:
            for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, lambda n=number: self.exit(return_code=128 + n))  # type: ignore[misc]

    def on_unmount(self) -> None:
        self.workbench.shut()

    async def on_event(self, event: events.Event) -> None:
        """Input goes straight to the workbench, so keys that arrive together keep their order across dialogs."""
        match event:
            case events.Key():
                self.workbench.key(event.character if event.is_printable and event.character else event.key)
            case events.Paste():
                self.workbench.paste(event.text)
            case events.MouseDown(button=1):
                self.workbench.click(event.x, event.y)
            case events.MouseScrollUp() | events.MouseScrollDown():
                self.workbench.key("up" if isinstance(event, events.MouseScrollUp) else "down")
            case events.CursorPosition():
                self._pacer.replied()
                if self._held_frame:
                    self._send()
            case events.MouseEvent() | events.AppBlur() | events.AppFocus():
                pass
            case _:
                if isinstance(event, events.Resize):
                    self._repaint()
                await super().on_event(event)

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        """Textual calls this with the regions to repaint. Only what really changed is sent."""
        if renderable is not None and self._running and not self._batch_count and not self.is_headless:
            self._send()

    def _send(self) -> None:
        if self._held_frame:
            self._held_frame.cancel()
            self._held_frame = None
        if self._exit or self._driver is None:
            return
        if wait := self._pacer.wait(time.monotonic()):
            self._held_frame = asyncio.get_running_loop().call_later(wait, self._send)
        elif data := self._wire.difference(self.board.strips()):
            self._begin_update()
            self._driver.write(self._pacer.sending(data))
            self._end_update()

    def _repaint(self) -> None:
        self._wire.reset()
        self.board.invalidate()

    def _quit(self, patience: int = 50) -> None:
        """A reply that came after the end would be typed into the user's shell, so wait a moment for it."""
        if self._pacer.awaits_reply and patience:
            self.set_timer(0.02, lambda: self._quit(patience - 1))
        else:
            self.exit()
