import pyte
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.segment import Segment

from llmlab.tui.drawing.inks import PALETTES, style_of
from llmlab.tui.drawing.rows import Span, fit, text_of
from llmlab.tui.drawing.segments import segments_of
from llmlab.tui.terminal.pacing import ALLOWANCE, ASSUMED_RATE, Pacer
from llmlab.tui.terminal.wire import Wire
from llmlab.tui.text import visible

spans = st.builds(Span, st.text("ab ─█я好", max_size=6), st.sampled_from(["", "dim", "cursor", "band under", "bad"]))
frames = st.lists(st.lists(spans, max_size=6).map(lambda row: fit(row, 16)), min_size=3, max_size=3)


def encoded(wire, frame):
    return wire.difference([segments_of(row, "dark") for row in frame])


def cells(*outputs):
    screen = pyte.Screen(17, 3)
    pyte.Stream(screen).feed("".join(outputs))
    return [[screen.buffer[y][x] for x in range(16)] for y in range(3)]


@given(st.lists(frames, min_size=1, max_size=4))
def test_a_series_of_differences_ends_at_the_same_screen_as_a_whole_frame(series):
    wire = Wire()
    shown = cells(*(encoded(wire, frame) for frame in series))
    assert shown == cells(encoded(Wire(), series[-1]))
    assert ["".join(cell.data for cell in row) for row in shown] == [text_of(row) for row in series[-1]]
    assert encoded(wire, series[-1]) == ""


def test_a_terminal_that_disagrees_on_a_width_keeps_the_edge_in_place():
    data = encoded(Wire(), [[Span("a😀b", "dim"), Span("  │", "line")]])
    assert cells(data.replace("😀", "x"))[0][6].data == cells(data.replace("😀", "xxx"))[0][6].data == "│"


@pytest.mark.parametrize("vowel", ["", "v"])
def test_a_khmer_vowel_hides_nothing_whether_or_not_the_terminal_gives_it_a_cell(vowel):
    data = encoded(Wire(), [[Span("ខាខា?", "dim"), Span("│", "line")]])
    assert "".join(cell.data for cell in cells(data.replace("ា", vowel))[0][:6]) == f"ខ{vowel:1}ខ{vowel:1}?│"


@given(st.text(st.characters(), max_size=20))
def test_visible_text_holds_no_control_or_format_character(text):
    assert all(c.isprintable() or (c.isspace() and c > "\x9f" and c not in "\u2028\u2029") for c in visible(text))


def test_the_signs_for_what_cannot_be_seen():
    assert [visible(text) for text in ("\x1b[2J", "a\u202eb", "\u17b6", "a\n")] == [
        "\\x1b[2J",
        "a<U+202E>b",
        "◌\u17b6",
        "a↵",
    ]


def test_frames_wait_for_a_slow_link_but_not_for_one_that_answers():
    pacer = Pacer()
    pacer.wait(100)
    assert pacer.sending("x" * (ALLOWANCE + ASSUMED_RATE)).endswith("\x1b[6n")
    assert [pacer.wait(100), pacer.wait(100.5)] == [1, 0.5]
    pacer.replied()
    assert pacer.wait(100.5) == 0


def luminance(colour):
    linear = [c / 12.92 if c <= 0.03928 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.get_truecolor().normalized]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_every_ink_for_text_stands_out_from_its_paper(theme):
    """By the contrast ratio of WCAG, which asks 3 of large text and graphics."""
    fills = ("paper", "line", "cell", "plus", "minus", "area")
    for ink in (name for name in PALETTES[theme] if not name.startswith(fills)):
        style = style_of(ink, theme)
        darker, lighter = sorted(map(luminance, (style.color, style.bgcolor)))
        assert (lighter + 0.05) / (darker + 0.05) >= 3, ink


def test_a_control_character_that_reaches_the_wire_is_not_sent():
    assert "\x1b[2J" not in Wire().difference([[Segment("a\x1b[2J\x9bb")]])
