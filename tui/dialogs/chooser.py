"""Choosing from a list that narrows as one types."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from rich.cells import cell_len

from ..drawing.frames import Pane, more
from ..drawing.rows import Row, Span, choice, clamp, exactly, window, wrap
from ..text import left, visible
from .caret import Typing
from .dialog import Dialog


@dataclass(frozen=True)
class Option:
    label: str
    act: Callable[[], object]
    note: str = ""
    detail: str = ""  # shown under the list while it is selected


class Chooser(Dialog):
    hints = (("↑↓", "choose"), ("enter", "accept"), ("type", "to search"), ("esc", "cancel"))
    widest = 96

    def __init__(
        self,
        title: str,
        options: Sequence[Option],
        other: Callable[[str], Option] | None = None,
        advice: str = "",
        start: int = 0,
    ) -> None:
        """`other` makes an option of whatever is typed."""
        self._title, self._options, self._other, self._advice = title, options, other, advice
        self._typing, self._selected = Typing(), start

    def _fitting(self) -> list[Option]:
        typed = self._typing.text.strip()
        words = typed.lower().split()
        found = [o for o in self._options if all(word in f"{o.label} {o.note}".lower() for word in words)]
        found.sort(key=lambda o: (o.label.lower() != typed.lower(), typed.lower() not in o.label.lower()))
        is_new = typed and all(option.label != typed for option in found)
        return found + ([self._other(typed)] if self._other and is_new else [])

    def _take(self, option: Option) -> None:
        self.close()
        option.act()

    def key(self, name: str) -> None:
        options = self._fitting()
        moves = {"up": -1, "down": 1, "shift+tab": -1, "tab": 1, "pageup": -10, "pagedown": 10}
        if name in moves:
            self._selected = clamp(self._selected + moves[name], 0, len(options) - 1)
        elif name == "enter" and options:
            self._take(options[self._selected])
        else:
            super().key(name)
            self._typing.key(name)
            self._selected = 0

    def paste(self, text: str) -> None:
        self._typing.insert(" ".join(text[:1000].split("\n")).strip())
        self._selected = 0

    def pane(self, width: int, height: int) -> Pane:
        options, detailed = self._fitting(), any(option.detail for option in self._options)
        shown = window(len(options), min(height - 2 - 3 * detailed, 24), self._selected)
        column = min(max((cell_len(visible(option.label)) for option in options), default=0), width - 16)
        prompt = [Span("› ", "accent"), *self._typing.rows(width - 2, 1)[0]]
        rows: list[Row] = [prompt if self._typing.text else [*prompt, Span(self._advice, "faint")], []]
        for index in shown:
            option, selected = options[index], index == self._selected
            label = Span(left(visible(option.label), column), "bold" if selected else "")
            row = [Span("▸ " if selected else "  ", "mark"), label, Span(f"  {option.note}", "dim")]
            rows.append(choice(row, width, selected, partial(self._take, option)))
        if not options:
            rows.append([Span("  Nothing fits.", "dim")])
        elif detailed:
            rows += [[], *exactly(wrap(options[self._selected].detail, width, "soft"), 2)]
        return Pane(self._title, rows, more(shown, len(options)))
