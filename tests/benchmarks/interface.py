"""The app in a real pseudo-terminal: the first screen, the delay of a key, and the bytes sent."""

import re
import statistics
import sys
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from tests.support.paths import GPT2, SMOL_LARGE
from tests.support.terminal import Terminal

EMPTY = (sys.executable, str(Path(__file__).with_name("empty_app.py")))
LEFT, RIGHT = "\x1b[D", "\x1b[C"


def first_screen(*command):
    with Terminal(*command) as terminal:
        data = b""
        while b"quit" not in data:
            data += terminal.read(10)
        return 1000 * (time.perf_counter() - terminal.started)


def key_delay(command, keys=(RIGHT, LEFT), set_up=(), size=(80, 24)):
    """The median time until a key changes the screen. `set_up` is keys, each with a text to wait for."""
    with Terminal(*command, answers=True, size=size) as terminal:
        for key, text in (("", "quit"), *set_up):
            terminal.send(key)
            terminal.expect(text)
        delays = []
        for key in islice(cycle(keys), 16):
            time.sleep(0.04)
            terminal.rest(0.002)
            before, start = _marks(terminal), time.perf_counter()
            terminal.send(key)
            while _marks(terminal) == before:
                data = terminal.read(5)
                delay = time.perf_counter() - start
                assert terminal.show(data), terminal.text
            delays.append(1000 * delay)
        return statistics.median(delays)


def _marks(terminal):
    """What the keys under test change, and streaming text or a training curve does not."""
    lines = terminal.text.split("\n")
    return lines[-1], lines[0], re.findall(r"Step \d+|○ L\w+", terminal.text)


def bytes_sent():
    with Terminal("llmlab-tui") as terminal:
        terminal.expect("q quit")
        terminal.rest()

        def after(key):
            terminal.send(key)
            return terminal.rest()

        return terminal.rest(2), max(after(RIGHT) for _ in range(8)), max(after("r") for _ in range(4))


def report(race, line, rounds):
    ours, empty = race([partial(first_screen, "llmlab-tui"), partial(first_screen, *EMPTY)], 2 * rounds)
    line("Launch to a complete first screen", ours, "ms", "empty Textual app", empty, 1 / 1.6)
    gpt2, training = ("llmlab-tui", GPT2), (("[f", "Learn from"), ("english\r", "What was read"), ("zz\r", "Learning"))
    situations = {
        "tiny": {"command": ("llmlab-tui",)},
        "tiny at 160×48": {"command": ("llmlab-tui",), "size": (160, 48)},
        "tiny, a head switch": {"command": ("llmlab-tui",), "keys": "1234"},
        "while GPT-2 writes": {"command": (*gpt2, "--max-tokens", "900"), "set_up": [("", "and when")]},
        "while 1.7B writes": {
            "command": ("llmlab-tui", SMOL_LARGE, "--no-chat", "--max-tokens", "900"),
            "keys": ("?", "\r"),
            "set_up": [("", "Step 0")],
        },
        "during a GPT-2 sweep": {
            "command": gpt2,
            "keys": ("?", "\r"),
            "set_up": [("", "cut at"), ("\x1b[Fgggg", "· abl")],
        },
        "while training": {"command": ("llmlab-tui",), "keys": "[]", "set_up": training},
    }
    for name, options in situations.items():
        ours, empty = race([partial(key_delay, **options), partial(key_delay, EMPTY)], 1 + rounds // 2)
        line(f"Key to screen, {name}", ours, "ms", "that app", empty, 1 / 10)
    limits = {"idle, in 2 s": 0, "a cursor move": 4000, "a new answer": 30_000}
    for (name, limit), sent in zip(limits.items(), bytes_sent(), strict=True):
        print(f"| Bytes at 80×24, {name} | {sent:,} | | | {limit:,}, {'met' if sent <= limit else 'missed'} |")
