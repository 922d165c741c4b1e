"""What surrounds a screen: the header, the footer, messages and the help."""

from collections.abc import Sequence
from functools import partial

from .drawing.rows import Click, Row, Span, beside, exactly, fit, spread, width_of, wrap
from .keys import GROUPS
from .screens import Screens
from .state.desk import Notice
from .text import clip, visible
from .wording import shape_of

Hint = tuple[str, str, Click | None]


def header(screens: Screens, choose_model: Click, offer: Row, width: int) -> Row:
    model, live = screens.session.model, screens.train.live
    tabs = [
        Span(
            f" {name}{'…' * bool(name == 'Train' and live and live.running)} ",
            "tab" if page is screens.current else "dim",
            partial(screens.show, name),
        )
        for name, page in screens.pages.items()
    ]
    room = width - width_of(tabs) - 11
    name = visible(model.name)
    name = name if len(name) <= room else clip(name.rstrip("/").rpartition("/")[2], room)
    title = [Span(" llmlab  ", "accent bold"), Span(name, "bold", choose_model)]
    for extra in ([Span(f" · {shape_of(model)}", "dim")], offer):
        title += extra if width_of(title + extra) <= room + 9 else []
    return spread(title, [*tabs, Span(" ")], width)


def _hint(keys: str, label: str, click: Click | None) -> Row:
    return [Span(f" {keys}", "accent", click), Span(f" {label} ", "dim", click)]


def footer(hints: Sequence[Hint], always: Sequence[Hint], width: int) -> Row:
    """As many hints as fit, and those that must always show."""
    row: Row = []
    end = [span for hint in always for span in _hint(*hint)]
    for hint in hints:
        if width_of(row + _hint(*hint) + end) > width + 1:
            break
        row += _hint(*hint)
    if end:
        end[-1] = Span(end[-1].text.rstrip(), "dim", end[-1].click)
    return spread(row, end + [Span(" ")] * (width_of(row + end) < width), width)


def message(notice: Notice, width: int) -> list[Row]:
    lines = wrap(notice.text[:1000], width - 4, "bad" if notice.is_error else "mark")[:4]
    sign = Span(" ✗ " if notice.is_error else " › ", "bad bold" if notice.is_error else "mark")
    return [fit([sign if at == 0 else Span("   "), *line], width) for at, line in enumerate(lines)]


def help_rows(screen: str, width: int) -> list[Row]:
    count = max(width // 48, 1)
    columns: list[list[Row]] = [[] for _ in range(count)]
    for group in sorted(GROUPS, key=lambda name: name in ("Move", "App")):  # what is particular comes first
        keys = [key for key in GROUPS[group] if screen in key.screens and key.keys]
        lines = [[Span(f"{key.shown:>10}  ", "accent"), Span(key.does)] for key in keys]
        min(columns, key=len).extend([[Span(group, "bold")], *lines, []] if lines else [])
    height = max(map(len, columns)) - 1
    return beside(*([fit(row, width // count) for row in exactly(column, height)] for column in columns))


def too_small(least: tuple[int, int], width: int, height: int) -> list[Row]:
    text = f"llmlab needs {least[0]}×{least[1]}; this terminal is {width}×{height}. Enlarge it, or press q to quit."
    return [fit(row, width) for row in exactly(wrap(text, width), height)]
