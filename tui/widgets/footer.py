"""Textual's footer, cut to the keys that fit, with help and quit always at the right."""

from itertools import zip_longest
from typing import Any

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import Footer

from ..bindings import ALWAYS_SHOWN

SPACING = 3  # cells: one within a hint, and two between hints
HINT_FIELDS = ("key", "key_display", "description", "action")


class FittedFooter(Footer):
    def __init__(self) -> None:
        super().__init__(show_command_palette=False)
        self._shown: object = None

    def compose(self) -> ComposeResult:
        hints: list[Any] = list(super().compose())
        widths = {hint: cell_len(hint.key_display + hint.description) + SPACING for hint in hints}
        always = [hint for hint in hints if hint.key_display in ALWAYS_SHOWN]
        room = self.app.size.width + 1 - sum(widths[hint] for hint in always)
        for hint in hints:
            if hint in always or widths[hint] > room:
                break
            room -= widths[hint]
            yield hint
        if always:
            always[0].key_display = " " * max(room - 1, 0) + always[0].key_display
        yield from always

    def bindings_changed(self, screen: Screen[Any]) -> None:
        """Making its widgets anew at each change of focus would take longer than all else. So they are relabelled."""
        shown = screen.app.size.width, [each.binding for each in screen.active_bindings.values() if each.binding.show]
        if shown == self._shown:
            return
        self._shown = shown
        hints = list(self.compose())
        if not self.children:
            super().bindings_changed(screen)
            return
        for child, hint in zip_longest(list(self.children), hints):
            if child is None:
                self.mount(hint)
            elif hint is None:
                child.display = False
            else:
                vars(child).update({field: getattr(hint, field) for field in HINT_FIELDS})
                child.display = True
                child.refresh(layout=True)
