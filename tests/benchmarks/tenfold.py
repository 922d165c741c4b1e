"""Every command and screen, on an input of the usual size and on one of ten times that.

python -m tests.benchmarks.tenfold [WORD ...] runs the rows whose names hold one of the words.
"""

import json
import sys
import time
from pathlib import Path

from tests.benchmarks.everything import PROSE, in_scratch_folder, measured
from tests.support.paths import GPT2, SMOL
from tests.support.terminal import Terminal

WORDS = [word for word in PROSE[40_000:].split() if word.isalpha() and word.islower()]


def text(words, start=0):
    """About a token a word."""
    return " ".join(WORDS[start : start + words])


def file(name, content):
    Path(name).write_text(content)
    return name


def conversation(turns):
    roles = ("user", "assistant")
    return file(
        "chat.json", json.dumps([{"role": roles[at % 2], "content": text(30, 30 * at)} for at in range(turns + 1)])
    )


def pairs(count):
    rows = (f"{text(12, at)} cat is,{text(12, at)} dog is, a\n" for at in range(count))
    return file("pairs.csv", "prompt,corrupt,target\n" + "".join(rows))


def tracing(before, after):
    return (
        "trace",
        GPT2,
        f"{text(before)} cat {text(after, 500)}",
        "--corrupt",
        f"{text(before)} dog {text(after, 500)}",
    )


COMMANDS = {
    "`probs`, {} logits": (10, lambda n: ("probs", "--logits", ",".join(map(str, range(n))), "--draws", 10_000)),
    "`generate`, {} tokens": (48, lambda n: ("generate", GPT2, text(10), "--max-tokens", n, "--top-p", 0.9)),
    "`generate`, a prompt of {} words": (90, lambda n: ("generate", GPT2, text(n), "--max-tokens", 16)),
    "`generate`, {} turns, on 135M": (
        4,
        lambda n: ("generate", SMOL, "--messages", conversation(n), "--max-tokens", 16),
    ),
    "`compare`, {} settings": (
        2,
        lambda n: ("compare", GPT2, text(10), *(f"--setting=temperature {1 - at / 40}" for at in range(n))),
    ),
    "`score`, {} words": (90, lambda n: ("score", GPT2, text(n))),
    "`lens`, {} words": (90, lambda n: ("lens", GPT2, text(n))),
    "`inside`, {} words": (90, lambda n: ("inside", GPT2, text(n))),
    "`heads`, {} words": (14, lambda n: ("heads", GPT2, text(n))),
    "`trace`, {} words before the difference": (14, lambda n: tracing(n, 4)),
    "`trace`, {} words after it": (14, lambda n: tracing(4, n)),
    "`trace`, {} prompts": (5, lambda n: ("trace", GPT2, "--prompts", pairs(n))),
    "`branches`, down to 1 in {:,}": (200, lambda n: ("branches", GPT2, "The history of tea", "--floor", 1 / n)),
    "`diff`, {:,} words, on 135M": (900, lambda n: ("diff", SMOL, SMOL.removesuffix("-Instruct"), text(n))),
}
# Each screen's keys from a Lab that has finished its answer, and the text that shows the screen's work done.
SCREENS = {
    "Lab, the prompt scored": ("\x1b[D", "perplexity"),
    "Lab, a head off": ("1", "KL"),
    "Lab, the matrix": ("v", "Rows sum"),
    "Sampler, the Lab's step": ("]l", "the Lab's step"),
    "Inside": ("I", "pushes"),
    "Trace, the last word changed": ("[[[l\x7fx\r", "13 of 9"),
    "Branches": ("[[", "floor 0"),
}


def screen(words, keys, done):
    with Terminal("llmlab-tui", GPT2, "--prompt", text(words), "--max-tokens", "16", answers=True) as terminal:
        terminal.expect("cut at", seconds=300)
        terminal.rest()
        start = time.perf_counter()
        terminal.send(keys)
        terminal.expect(done, seconds=30)
        return f"{time.perf_counter() - start:.2f} s"


def main(wanted):
    print("| Work | Usual | Ten times |\n|---|---|---|")
    for name, (size, words) in COMMANDS.items():
        if any(word in name for word in wanted):
            figures = ["{:.1f} s, {:,.0f} MB".format(*measured(*words(n))[:2]) for n in (size, 10 * size)]
            print(f"| {name.format(size)} | {' | '.join(figures)} |", flush=True)
    for name, (keys, done) in SCREENS.items():
        if any(word in name for word in wanted):
            print(f"| App: {name}, 90 words | {screen(90, keys, done)} | {screen(900, keys, done)} |", flush=True)


if __name__ == "__main__":
    with in_scratch_folder():
        main(sys.argv[1:] or [""])
