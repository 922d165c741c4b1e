"""Time and peak memory of what users do, through the commands and the app, on short and long inputs.

python -m tests.benchmarks.everything [models] [large] [training] [soak]
"""

import asyncio
import gc
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from pydoc_data.topics import topics

import psutil

from llmlab.engine import load
from tests.support.paths import CORPORA, GPT2, SMOL, SMOL_LARGE
from tests.support.soak import MODELS, soak
from tests.support.terminal import Terminal

PROSE = "".join(topics.values())  # Python's own help: text that nothing here was tuned to


def measured(*words):
    """A command's seconds, its peak memory in MB, and its output."""
    start = time.perf_counter()
    with subprocess.Popen(["llmlab", *map(str, words)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        out = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return time.perf_counter() - start, usage.ru_maxrss / 1000, out


def command(label, *words):
    seconds, memory, out = measured(*words)
    result = out.split("After")[-1].splitlines()[0] if words[0] == "train" else ""
    print(f"| {label} | {seconds:.2f} s | {memory:,.0f} MB |{result}", flush=True)


def app(label, words, *steps):
    """Each step is its name, its keys, and the text that shows it done."""
    with Terminal("llmlab-tui", *words, answers=True) as terminal:
        start = terminal.started
        for name, keys, text in steps:
            terminal.send(keys)
            terminal.expect(text, seconds=300)
            resident = psutil.Process(terminal.process.pid).memory_info().rss / 1e6
            print(f"| {label}: {name} | {time.perf_counter() - start:.2f} s | {resident:.0f} MB |", flush=True)
            terminal.rest()
            start = time.perf_counter()


def write_long_prompt():
    model = load(GPT2)
    Path("long.txt").write_text(model.decode(model.encode(" ".join(PROSE[40_000:50_000].split()))[:1000]))


def long_prompt_flags():
    """Written by another process, so that no model stays in this one and counts towards its children's peak."""
    subprocess.run([sys.executable, "-c", "from tests.benchmarks.everything import *; write_long_prompt()"], check=True)
    return "--prompt-file", "long.txt"


def models():
    command("`generate tiny`", "generate", "tiny", "why does bread rise")
    for name in ("ablation", "loop-cure"):
        command(f"`study {name}`", "study", name)
    for name in ("induction", "redundancy"):
        command(f"GPT-2: `study {name}`", "study", name, GPT2)
    app("App, GPT-2", [GPT2], ("launch to the first bars", "", "Step 0"))


def large():
    long, question = long_prompt_flags(), ("Why is the sky blue?", "--chat")
    command("1.7B: `info`", "info", SMOL_LARGE)
    command("1.7B: `generate`, 48 tokens", "generate", SMOL_LARGE, *question, "--top-p", 0.9)
    command("1.7B: `generate`, 1,000-token prompt", "generate", SMOL_LARGE, *long, "--max-tokens", 16)
    command("1.7B: `score`, 1,000 tokens", "score", SMOL_LARGE, *long)
    command("1.7B: `lens`", "lens", SMOL_LARGE, *question)
    command("1.7B: `compare`, 2 settings", "compare", SMOL_LARGE, *question, "--setting", "code", "--setting", "chat")
    command("1.7B: `heads`, 5 tokens", "heads", SMOL_LARGE, "The history of tea begins")
    command("1.7B: `study induction`", "study", "induction", SMOL_LARGE)
    app(
        "App, 1.7B",
        [SMOL_LARGE, "--prompt", question[0]],
        ("launch to the first bars", "", "Step 0"),
        ("a head off, with the intact model", "1", "KL"),
    )


def training():
    names = sorted({word for word in PROSE.lower().split() if word.isalpha() and 4 < len(word) < 12})[::4][:400]
    flat = " ".join(word for word in PROSE.lower().split() if word.isalpha())
    pairs = (
        f"q: what follows {name}?\na: {' '.join(flat[flat.index(name) :].split(None, 6)[1:6])}.\n" for name in names
    )
    Path("400.txt").write_text("".join(pairs))
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    strings = (text for path in library for text in path.read_text("utf-8").split('"""')[1::2])
    Path("prose.txt").write_text((PROSE + "".join(strings))[:1_000_000])
    command("40 pairs (`tiny`'s)", "train", CORPORA / "english.txt", "--out", "a")
    command("400 pairs", "train", "400.txt", "--out", "b")
    command("1 MB of Python's help and docstrings", "train", "prose.txt", "--text", "--out", "c")
    command("`study ablation` on 400 pairs", "study", "ablation", "b")
    command("`generate` from 1 MB as a bigram model", "generate", "prose.txt", "the")


def long_soak():
    def watch(done):
        if done % 2000 == 0:
            gc.collect()
            print(
                f"{done:6} actions: {psutil.Process().memory_info().rss / 1e6:.0f} MB", flush=True, file=sys.__stdout__
            )

    for models, count in ((MODELS, 10_000), ([SMOL, GPT2], 1_000)):
        _, compared = asyncio.run(soak(7, count, models, watch))
        print(f"{', '.join(models)}: equal to their commands: {dict(compared)}")


@contextmanager
def in_scratch_folder():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"XDG_STATE_HOME": scratch, "XDG_DATA_HOME": scratch, "PYTHONPATH": str(Path.cwd())}
        os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        with chdir(scratch):
            yield


if __name__ == "__main__":
    with in_scratch_folder():
        for part in sys.argv[1:] or ["models"]:
            {"models": models, "large": large, "training": training, "soak": long_soak}[part]()
