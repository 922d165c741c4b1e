"""Driving the real app without a terminal."""

import asyncio
from contextlib import asynccontextmanager

from textual import events

from llmlab.tui.app import LabApp
from llmlab.tui.launch import build_parser, opening_from

SMALL, LARGE = (80, 24), (160, 48)


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.bench = app, pilot, app.workbench
        self.session, self.screens = self.bench.session, self.bench.screens

    @property
    def screen(self):
        self.app.board.invalidate()
        return "\n".join(strip.text.rstrip() for strip in self.app.board.strips())

    @property
    def text(self):
        return self.session.run.text

    @property
    def words(self):
        """The screen without its frames and line breaks."""
        return " ".join(self.screen.translate(str.maketrans("│┃", "  ")).split())

    async def settle(self):
        """Wait until drawing asks for no more work. Never for a time."""
        self.screens.lab.stop_playing()
        while True:
            before = self.screen
            await asyncio.sleep(0)
            if self.bench.desk.computer.idle and self.screen == before and self.bench.desk.computer.idle:
                return
            while not self.bench.desk.computer.idle:
                await asyncio.sleep(0.001)

    async def until(self, condition):
        async with asyncio.timeout(120):
            while not condition():
                await asyncio.sleep(0.005)

    async def send(self, name):
        name = " " if name == "space" else name
        await self.app.on_event(events.Key(name, name if len(name) == 1 else None))

    async def press(self, keys):
        for name in keys.split():
            await self.send(name)
            await self.settle()

    async def type(self, text):
        for character in text:
            await self.send(character)

    async def enter(self, key, text):
        """Open a dialog, type, and accept."""
        await self.press(key)
        await self.type(text)
        await self.press("enter")

    async def paste(self, text):
        await self.app.on_event(events.Paste(text))
        await self.settle()

    async def click(self, text, nth=0):
        found = [(line.index(text), y) for y, line in enumerate(self.screen.split("\n")) if text in line]
        await self.pilot.click(offset=found[nth])
        await self.settle()


@asynccontextmanager
async def using(*words, size=SMALL):
    args = build_parser().parse([str(word) for word in words])
    app = LabApp(opening_from(args), args.theme)
    async with app.run_test(size=size) as pilot:
        user = User(app, pilot)
        await user.settle()
        yield user
