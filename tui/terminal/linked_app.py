"""A Textual app that is at home on a slow link: it sends only the cells that changed, at the link's pace."""

import asyncio
import signal
import sys
import time
from typing import Any

from rich.color import ColorSystem
from rich.console import RenderableType
from textual import events
from textual.app import App
from textual.driver import Driver
from textual.screen import Screen
from textual.strip import Strip

from .ordered_input import OrderedInputApp, is_text_box
from .pacing import Pacer
from .wire import Wire

QUIT_TRIES, QUIT_PAUSE = 50, 0.02  # a second in all


class LinkedApp(OrderedInputApp):
    def __init__(self, ascii_only: bool) -> None:
        super().__init__(ansi_color=True)  # so that Textual leaves numbered colours as they are
        self._pacer = Pacer()
        self._wire = Wire(self.colours, ascii_only)
        self._held_frame: asyncio.TimerHandle | None = None
        self._css_theme = self.theme
        self.animation_level = "none"

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            return super().get_driver_class()
        from .driver import SturdyDriver

        return SturdyDriver

    @property
    def colours(self) -> ColorSystem | None:
        """SSH seldom says that a terminal has more than 256, so no more are ever used."""
        if self.no_color or self.console.color_system is None:
            return None
        return ColorSystem.EIGHT_BIT if self.console.color_system in ("256", "truecolor") else ColorSystem.STANDARD

    def on_mount(self) -> None:
        if sys.platform != "win32" and not self.is_headless:
            for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.CursorPosition):
            self._pacer.replied()
            if self._held_frame:
                self._send()
        elif not isinstance(event, events.AppBlur):  # the screen should look the same beside another window
            await super().on_event(event)

    def on_resize(self) -> None:
        """A terminal may keep, clear or rewrap its cells when its size changes."""
        self._wire.reset()

    def action_repaint(self) -> None:
        self._wire.reset()
        self.screen.refresh()

    def delay_update(self, delay: float = 0) -> None:
        """Textual holds frames back for 50 ms when the screen changes. Keys should answer sooner."""

    def refresh_css(self, animate: bool = True) -> None:
        """Textual parses all CSS again for each new screen. Only a new theme calls for that."""
        if self.theme != self._css_theme:
            self._css_theme = self.theme
            super().refresh_css(animate)

    def start_in_theme(self, name: str) -> None:
        """Before the app runs, so that the CSS is parsed once."""
        self.set_reactive(App.theme, name)
        self.stylesheet.set_variables(self.get_css_variables())
        self._css_theme = name

    def frame(self, screen: Screen[Any] | None = None) -> list[Strip]:
        """What Textual has drawn: by default, of the screen on top."""
        return (screen or self.screen)._compositor.render_strips()

    def finished_frame(self) -> list[Strip]:
        """The same, with any change that was still waiting for its turn."""
        self.screen._on_timer_update()
        return self.frame()

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        """Textual calls this with the regions to repaint."""
        if renderable is not None and not self._batch_count and not self.is_headless:
            self._send()

    def _send(self) -> None:
        if self._held_frame:
            self._held_frame.cancel()
            self._held_frame = None
        if not self.is_running or self.return_code is not None or self._driver is None:
            return
        if wait := self._pacer.wait(time.monotonic()):
            self._held_frame = asyncio.get_running_loop().call_later(wait, self._send)
        elif data := self._wire.difference(self.frame()):
            if is_text_box(self.focused):  # an input method opens its window at the terminal's cursor
                data += f"\x1b[{self.cursor_position.y + 1};{self.cursor_position.x + 1}H"
            self._driver.write(self._pacer.sending(data))

    async def action_quit(self) -> None:
        self._quit(QUIT_TRIES)

    def _quit(self, tries: int) -> None:
        """A reply that came after the end would be typed into the user's shell, so wait a moment for it."""
        if self._pacer.awaits_reply and tries:
            self.set_timer(QUIT_PAUSE, lambda: self._quit(tries - 1))
        else:
            self.exit()
