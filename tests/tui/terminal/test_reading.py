import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from llmlab.tui.terminal.reading import InputReader

START, END = b"\x1b[200~", b"\x1b[201~"


def read(*arrivals):
    """Each arrival is its time and its bytes."""
    reader = InputReader()
    return [_name(message) for time, data in arrivals for message in reader.feed(data, time)]


def _name(message):
    if isinstance(message, events.MouseEvent):
        return type(message).__name__, message.x, message.y
    return ("paste", message.text) if isinstance(message, events.Paste) else message.key


@given(st.text("aq я\n\x1b[2~K0;m", max_size=30), st.lists(st.integers(0, 60), max_size=5))
def test_a_paste_is_text_wherever_the_packets_are_cut(text, cuts):
    data, cuts = b"r" + START + text.encode() + END + "\x1b[Aя".encode(), sorted(cuts)
    packets = [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert read(*((0.001 * index, packet) for index, packet in enumerate(packets))) == ["r", ("paste", text), "up", "я"]


def test_a_paste_with_no_end_is_given_up_within_two_seconds_even_while_keys_are_tried():
    assert read((0, START + b"tea"), (1, b"q"), (1.9, b""), (2, b"\x03")) == [("paste", "teaq"), "ctrl+c"]


def test_a_slow_paste_is_waited_for_while_it_keeps_coming():
    assert read((0, START), *((second, b"q" * 200) for second in range(1, 6)), (6, END)) == [("paste", "q" * 1000)]


@pytest.mark.parametrize(
    ("early", "late", "rest"), [(b"", END, []), (END[:4], END[4:], []), (b"", b" quit" + END, [("paste", " quit")])]
)
def test_the_late_rest_of_a_paste_is_never_taken_for_keys(early, late, rest):
    assert read((0, START + b"tea" + early), (1.6, b""), (2.5, late), (2.6, b"r")) == [("paste", "tea"), *rest, "r"]


def test_a_mouse_report_in_the_oldest_form_is_a_click():
    clicks = read((0, bytes.fromhex("1b5b4d20852a")), (0, bytes.fromhex("1b5b4d23")), (0, bytes.fromhex("852a")))
    assert clicks == [("MouseDown", 100, 9), ("MouseUp", 100, 9)]


@pytest.mark.parametrize("noise", [b"\x1b[57441;2u", b"\x1b[?62;4q", b"\x1b[999z", b"\xff\xc3"])
def test_shift_alone_an_unknown_sequence_and_stray_bytes_are_nothing(noise):
    assert read((0, noise), (0.01, b"r")) == ["r"]


def test_escape_alone_is_the_key():
    assert read((0, b"\x1b"), (0.01, b"")) == [] and read((0, b"\x1b"), (0.1, b"")) == ["escape"]
