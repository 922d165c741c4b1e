"""The installed app in a pseudo-terminal."""

import re
import signal
import subprocess
import sys
import termios
import time
from types import SimpleNamespace

import psutil
import pytest

from llmlab.tui import launch
from tests.support.terminal import Terminal

READY = "saturn wears the brightest rings."


def app(*words, **options):
    return Terminal("llmlab-tui", *words, **options)


def colour_codes(terminal):
    return {code.decode() for code in re.findall(rb"\x1b\[([\d;]+)m", terminal.received)}


def test_a_whole_visit_with_few_bytes_and_none_when_idle():
    with app() as terminal:
        terminal.expect(READY, "q quit")
        terminal.rest()
        assert terminal.rest(1.2) == 0
        for key, text, most in (
            ("\x1b[C", "Step 2", 4_000),
            ("r", "largest of all.", 30_000),
            ("\t", "┏━ Heads", 4_000),
        ):
            start = len(terminal.received)
            terminal.send(key)
            terminal.expect(text)
            terminal.rest()
            assert len(terminal.received) - start < most
        terminal.send("ewhat is dew\r2")  # in one packet, across a dialog
        terminal.expect("q: what is dew?", "○ L0H1")
        terminal.resize(160, 48)
        terminal.expect("Logit lens")
        terminal.send("q")
        assert terminal.status() == 0 and b"\x1b[?1049l" in terminal.received
        assert any("38;5;" in code for code in colour_codes(terminal))


def test_sixteen_colours():
    with app(env={"TERM": "screen"}) as terminal:
        terminal.expect(READY, "q quit")
        assert not any("8;5;" in code or "8;2;" in code for code in colour_codes(terminal))
        assert any("36" in code.split(";") for code in colour_codes(terminal))


def test_no_colour_keeps_the_cursor_and_the_switches():
    with app("--off", "L0H1", env={"NO_COLOR": "1"}) as terminal:
        terminal.expect("○ L0H1", "q quit")
        assert set(";".join(colour_codes(terminal)).split(";")) <= {"0", "1", "4", "7", "39", "49"}
        assert sum(cell.reverse for cell in terminal.screen.buffer[3].values()) == 1


@pytest.mark.parametrize("env", [{"LC_ALL": "C"}, {"LC_ALL": "POSIX", "PYTHONUTF8": "0"}])
def test_an_ascii_locale_gets_ascii_frames(env):
    with app(env=env) as terminal:
        terminal.expect("+- Stream", READY, "q quit")
        screens = ("]", "Stages"), ("]", "Measured on"), ("]", "attention of"), ("]", "restores")
        screens += ("]", "covered"), ("]", "Checkpoints"), ("]v", "query")
        for key, text in (*screens, ("?", "Keys of"), ("\rO", "Read the prompt"), ("\x03", "Escape closes")):
            terminal.send(key)
            terminal.expect(text)
            terminal.rest(0.1)
        assert terminal.received.isascii()


def test_a_stray_byte_a_russian_layout_and_ctrl_c():
    with app() as terminal:
        terminal.expect(READY)
        terminal.send(b"\xff\xc3")
        terminal.send("к")
        terminal.expect("seed 79")
        terminal.send("\x03")
        assert terminal.status() == 0


def test_a_paste_is_text_whatever_it_holds_and_a_lost_end_does_not_leave_the_keys_dead():
    with app() as terminal:
        terminal.expect(READY)
        terminal.send("\x1b[200~a \x1b[Kb the quick fox\x1b[201~")
        terminal.expect("a �[Kb the quick fox")
        terminal.send("\x15\x1b[200~what is dew")
        terminal.expect("┃ what is dew", seconds=5)
        terminal.send("\x03")
        terminal.expect("┃ what is dew", "Escape closes this box")
        terminal.send("\r")
        terminal.expect("dew is water")
        terminal.send("\x1b[1089;5u")  # Ctrl+C on a Russian layout, under kitty's protocol
        assert terminal.status() == 0


def test_keys_in_one_packet_keep_their_order_across_three_dialogs_and_the_palette():
    with app() as terminal:
        terminal.expect(READY)
        terminal.send("ewhat is dew\rycode\rHL1H1\r:new seed\r:raise top-k\r")
        terminal.expect("q: what is dew?", "0.20", "○ L1H1", "seed 79", "top-k            1")


def test_too_small_a_terminal_or_none_gets_a_plain_message():
    with app(size=(60, 10)) as terminal:
        terminal.expect("llmlab needs 72×20; this terminal is 60×10.")
        terminal.send("q")
        assert terminal.status() == 0
    result = subprocess.run(["llmlab-tui"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == 2 and "needs a terminal" in result.stderr


def test_a_mistake_in_the_arguments_never_starts_the_app():
    with app("tiny", "--off", "L7H7") as terminal:
        assert terminal.status() == 2 and terminal.text.startswith("llmlab-tui: tiny has no head L7H7")


def test_the_prompt_can_be_piped_in():
    with Terminal("bash", "-c", "echo what is dew | llmlab-tui --prompt -") as terminal:
        terminal.expect("dew is water")
        terminal.send("q")
        assert terminal.status() == 0


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP", "dropped", "dropped-under-nohup"])
def test_a_lost_link_or_a_signal_leaves_no_process_and_loses_nothing(ending):
    with app(ignore_hangup="nohup" in ending) as terminal:
        terminal.expect(READY)
        terminal.send("[f\r")
        terminal.expect("What was read")
        terminal.send("\r")
        terminal.expect("Learning")
        children = psutil.Process(terminal.process.pid).children()
        terminal.send("]rr3")
        terminal.expect("seed 80", "○ L1H0")
        if ending.startswith("SIG"):
            terminal.process.send_signal(getattr(signal, ending))
        else:
            terminal.hang_up()
        assert terminal.status() > 128
        assert children and not psutil.wait_procs(children, 30)[1]
        if ending.startswith("SIG"):
            assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO and b"\x1b[?1049l" in terminal.received
    with app("--resume") as terminal:
        terminal.expect("seed 80", "○ L1H0")
    assert subprocess.run(["llmlab", "info", "english"], capture_output=True).returncode == 0


def test_two_copies_run_at_once_and_the_last_to_end_is_resumed():
    with app() as first, app("bigram") as second:
        first.expect(READY)
        second.expect("what follows")
        first.send("r")
        for terminal in (second, first):
            terminal.send("q")
            assert terminal.status() == 0
    with app("--resume") as terminal:
        terminal.expect("seed 79", "jupiter")


@pytest.mark.parametrize("answers", [True, False])
def test_a_held_key_sends_no_more_than_a_slow_link_carries(answers):
    """The link reads everything at once, as sshd does, and passes on 30 KB a second."""
    with app(size=(160, 48), answers=answers) as terminal:
        terminal.expect(READY, "q quit")
        terminal.rest()
        queue, longest = b"", 0
        for _ in range(60):
            terminal.send("T" if _ < 9 else "r")
            time.sleep(1 / 30)
            while data := terminal.read(0):
                queue += data
            terminal.show(queue[:1000])
            queue, longest = queue[1000:], max(longest, len(queue))
        terminal.show(queue)
        terminal.expect("seed 129")
        assert longest < 30_000


def test_a_model_is_fetched_from_inside_the_app(hub):
    with app() as terminal:
        terminal.expect(READY, "q quit")
        terminal.send("mtest/gpt2\r")
        terminal.expect("llmlab  test/gpt2", "Next token", "is full")
        terminal.send("q")
        assert terminal.status() == 0 and ("GET", "model.safetensors") in hub.requests


def test_on_windows_a_piped_prompt_leaves_the_keys_to_the_console(monkeypatch):
    opened = []
    for stream, is_terminal in (("stdin", False), ("stdout", True), ("stderr", True)):
        monkeypatch.setattr(sys, stream, SimpleNamespace(isatty=lambda answer=is_terminal: answer))
    windows = SimpleNamespace(open=lambda name, _: name, dup2=lambda *pair: opened.append(pair), isatty=lambda _: True)
    vars(windows).update(O_RDWR=2, environ={})
    monkeypatch.setattr(launch, "os", windows)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        launch.attach_terminal(prompt_was_piped=True)
    assert opened == [("CONIN$", 0)]
