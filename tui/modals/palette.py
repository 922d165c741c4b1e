"""What Textual's command palette finds: the screen's actions, the screens, the lessons and the glossary's terms."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, cast

from textual.binding import Binding
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.widgets import Input

from ..drawing.rows import Row, Span
from ..drawing.segments import styled
from ..glossary import glossary
from ..keys import PURPOSES, keys_on
from ..lessons.format import bundled_lessons, read_lesson
from ..lessons.tutor import begin
from .dialog import Veil

if TYPE_CHECKING:
    from ..app import LabApp

KEY_WIDTH = 10


class Entry(NamedTuple):
    name: str
    shown: Row
    act: Callable[[], object]
    definition: str | None = None


class Actions(Provider):
    @cached_property
    def _entries(self) -> list[Entry]:
        return list(self._listing())

    def _listing(self) -> Iterator[Entry]:
        app = cast("LabApp", self.app)
        for key in keys_on(app.workbench.screen):
            shown = [Span(key.shown.ljust(KEY_WIDTH), "accent"), Span(key.does)]
            yield Entry(key.does, shown, partial(app.perform, key))
        for screen, purpose in PURPOSES.items():
            does = f"Go to the {screen} screen: {purpose}."
            yield Entry(does, [Span(" " * KEY_WIDTH + does)], partial(app.show, screen))
        for lesson in map(read_lesson, bundled_lessons().values()):
            shown = [Span("lesson".ljust(KEY_WIDTH), "dim"), Span(lesson.title)]
            yield Entry(
                lesson.title, shown, partial(app.attempt, partial(begin, app.workbench, lesson)), lesson.summary
            )
        for term, definition in glossary().items():
            shown = [Span("glossary".ljust(KEY_WIDTH), "dim"), Span(term, "mark")]
            yield Entry(term, shown, partial(app.action_glossary, [term]), definition)

    async def discover(self) -> Hits:
        for entry in self._entries:
            if entry.definition is None:
                yield DiscoveryHit(styled(entry.shown, self.app.theme), entry.act, entry.name)

    async def search(self, query: str) -> Hits:
        """Each word must be there, whole or in part. Looser matching would find most sentences for any word."""
        words = query.lower().split()
        for entry in self._entries:
            name = entry.name.lower()
            if all(word in name for word in words):
                score = 2 if query.lower() in name and not entry.definition else 1
                if name == query.lower():
                    score = 3
                yield Hit(score / 3, styled(entry.shown, self.app.theme), entry.act, entry.name, entry.definition)


class Palette(CommandPalette, Veil):
    BINDINGS = [Binding("ctrl+c", "app.copy_or_quit")]

    def __init__(self) -> None:
        super().__init__([Actions], placeholder="Search for an action, or for a word such as entropy")

    def on_mount(self) -> None:
        self.query_one(Input).cursor_blink = False
