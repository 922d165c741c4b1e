"""What surrounds a screen: the header, the footer, messages and the help."""

from collections.abc import Sequence
from functools import partial

from .drawing.rows import Click, Row, Span, beside, exactly, fit, spread, width_of, wrap
from .keys import GROUPS
from .screens import Screens
from .state.desk import Notice
from .text import clip, visible
from .wording import shape_of

ABOUT = {
    "Lab": "A model writes one token at a time. The cursor picks a step: the bars show the odds at that step, and "
    "the strips show where each attention head looked. Change something, and watch. L starts a lesson.",
    "Sampler": "A model's last step turns scores (logits) into probabilities and draws one token. Here you choose "
    "the scores, and follow them through each stage.",
    "Studies": "Each study asks a question of all of a model's answers. Enter goes from the list to its table, from "
    "a row to the answers behind it, and from an answer to the Lab.",
    "Train": "Training nudges the weights so that the next character is less of a surprise; the loss is that "
    "surprise. Replay how the open model learnt, or teach a new one from a file.",
}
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
    count = max(width // 36, 1) if width < 100 else width // 48
    size = width // count
    columns: list[list[Row]] = [[] for _ in range(count)]
    for group in sorted(GROUPS, key=lambda name: name in ("Move", "App")):  # what is particular comes first
        keys = [key for key in GROUPS[group] if screen in key.screens and key.keys]
        margin = max((len(key.shown) for key in keys), default=0) + 2
        lines = [
            [Span((key.shown if at == 0 else "").ljust(margin), "accent"), *line]
            for key in keys
            for at, line in enumerate(wrap(key.does, size - margin - 1))
        ]
        min(columns, key=len).extend([[Span(group, "bold")], *lines, []] if lines else [])
    height = max(map(len, columns)) - 1
    table = beside(*([fit(row, size) for row in exactly(column, height)] for column in columns))
    return [*wrap(ABOUT[screen], width, "soft"), [], *table]


def too_small(least: tuple[int, int], width: int, height: int) -> list[Row]:
    text = f"llmlab needs {least[0]}×{least[1]}; this terminal is {width}×{height}. Enlarge it, or press q to quit."
    return [fit(row, width) for row in exactly(wrap(text, width), height)]
