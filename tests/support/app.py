"""Driving the real app without a terminal: keys go through Textual's Pilot, and what is read is what Textual drew."""

import asyncio
import os
from contextlib import asynccontextmanager
from itertools import groupby
from unittest.mock import patch

from textual import events

from llmlab.tui.app import LabApp
from llmlab.tui.drawing.inks import ROLE_COLOURS
from llmlab.tui.keys import SCREENS
from llmlab.tui.launch import build_parser, opening_from
from llmlab.tui.reports.files import as_svg, as_text
from llmlab.tui.terminal.wire import NUMBERS

SMALL, LARGE = (80, 24), (160, 48)


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.workbench = app, pilot, app.workbench
        self.session, self.lab = self.workbench.session, self.workbench.lab

    @property
    def screen(self):
        return as_text(self.app.frame()).removesuffix("\n")

    @property
    def picture(self):
        return as_svg(self.app.frame())

    @property
    def marked_screen(self):
        """With a line for each stretch that only its background sets apart, such as the cursor."""
        colours, marks = ROLE_COLOURS[self.app.theme], []
        names = {colours["mark"]: "cursor", colours["band"]: "chosen", 26: "looked at"}
        for y, line in enumerate(self.app.frame(), 1):
            x = 1
            for name, run in groupby(line, lambda segment: names.get(_background(segment))):
                text = "".join(segment.text for segment in run)
                if name and text.strip(" ▁▂▃▄▅▆▇█") and (name != "chosen" or len(text) > 10):
                    marks.append(f"{name} at {y}:{x}: {' '.join(text.split())[:40]}")
                x += len(text)
        return "\n".join([self.screen, "", f"focus: {self.focus}", *marks, ""])

    @property
    def focus(self):
        focused = self.app.focused
        return focused and (
            focused.id or (focused.parent.id if self.app.screen is self.app.tab else type(focused).__name__)
        )

    @property
    def text(self):
        return self.session.run.text

    @property
    def words(self):
        """The screen without its frames and line breaks."""
        return " ".join(self.screen.translate(str.maketrans("│┃", "  ")).split())

    async def look(self):
        """Wait until the app has acted on all input, and Textual has drawn what it was asked to."""
        while True:
            await self._take_input()
            before = self.screen
            await self.pilot.pause(0)
            is_loading = any(each.name == "_load_directory" or "gather" in each.group for each in self.app.workers)
            is_busy = any(
                node.message_queue_size for node in (self.app, *self.app.screen.walk_children(with_self=True))
            )
            if not (self.app.has_input or is_loading or is_busy) and self.screen == before:
                return

    async def _take_input(self):
        await asyncio.sleep(0)
        while (self.app.has_input or self.app.message_queue_size) and self.app.is_running:
            await asyncio.sleep(0.0005)
        assert self.app.is_running or self.app.return_code == 0, "the app has crashed"

    async def settle(self):
        """Wait until no work is left either. Never for a time."""
        async with asyncio.timeout(120):
            while True:
                await self.look()
                if self.app.compute.idle and self.lab.choices.revealed is None:
                    return
                await asyncio.sleep(0.005)

    async def until(self, condition):
        async with asyncio.timeout(120):
            while not condition():
                await asyncio.sleep(0.005)

    async def send(self, *names):
        """As in one packet. The work that they start may still be under way afterwards."""
        await self.pilot.press(*names)
        await self._take_input()
        await self.pilot.pause(0)

    async def press(self, keys):
        """A word such as @Trace goes to that screen."""
        for name in keys.split():
            if name[1:] in SCREENS:
                self.app.show(name[1:])
            else:
                await self.pilot.press(name)
            await self.settle()

    async def type(self, text):
        await self.send(*text)

    async def enter(self, key, text):
        """Open a dialog, type, and accept."""
        await self.press(key)
        await self.type(text)
        await self.press("enter")

    async def post(self, event):
        """As the terminal's driver does."""
        self.app.post_message(event)
        await self._take_input()

    async def paste(self, text):
        await self.post(events.Paste(text))
        await self.settle()

    def place_of(self, text, nth=0):
        return [(line.index(text), y) for y, line in enumerate(self.screen.split("\n")) if text in line][nth]

    async def mouse(self, kind, x, y):
        await self.post(mouse_event(kind, x, y))
        await self.settle()

    async def click(self, text, nth=0):
        await self.drag(self.place_of(text, nth))

    async def drag(self, start, *way):
        await self.mouse(events.MouseDown, *start)
        for place in way:
            await self.mouse(events.MouseMove, *place)
        await self.mouse(events.MouseUp, *(start, *way)[-1])

    async def resize(self, size, settle=True):
        await self.pilot.resize_terminal(*size)
        await self.until(lambda: (self.app.frame()[0].cell_length, len(self.app.frame())) == size)
        await (self.settle() if settle else self.look())


def mouse_event(kind, x, y):
    return kind(None, x, y, 0, 0, 1, False, False, False, screen_x=x, screen_y=y)


def _background(segment):
    colour = segment.style and segment.style.bgcolor
    return colour and not colour.is_default and NUMBERS.get(colour.get_truecolor())


async def _no_guessing(*_):
    """Pilot would wait until the processor looks idle. `User` waits for what it needs."""
    await asyncio.sleep(0)


@asynccontextmanager
async def using(*words, size=SMALL):
    args = build_parser().parse([str(word) for word in words])
    with patch.dict(os.environ, TERM="xterm-256color"):
        app = LabApp(opening_from(args), args.theme)
    with patch("textual.app.wait_for_idle", _no_guessing), patch("textual.pilot.wait_for_idle", _no_guessing):
        async with app.run_test(size=size, notifications=True) as pilot:
            user = User(app, pilot)
            await user.settle()
            yield user
