"""Every speed goal beside its peer, in one run. See docs/speed.md.

python -m tests.benchmarks [--peers PYTHON] [--llama-cpp BIN_FOLDER] [--rounds N] [ROW ...]
"""

import argparse
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from tests.benchmarks import interface
from tests.benchmarks.llama_cpp import LlamaCpp

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Row:
    work: str
    peers: dict  # each peer's label, to its task and the goal for peer ÷ ours (None: for the record)
    whole_process: bool = False
    unit: str = "ms"


ROWS = {
    "launch": Row("GPT-2, launch to first logits", {"transformers": ("launch", 4)}, whole_process=True),
    "gpt2_token": Row("GPT-2, a token, with attention and top-p", {"transformers": ("gpt2_token", 2.3)}),
    "smol_token": Row(
        "SmolLM2-135M, the same",
        {"transformers": ("smol_token", 2.5), "llama.cpp F32": ("f32", 1.1), "llama.cpp 8-bit": ("q8_0", None)},
    ),
    "prompt": Row("GPT-2, 512 tokens with all logits", {"transformers": ("prompt", 1.5)}),
    "sweep": Row(
        "GPT-2, each of 144 heads off, 14 tokens",
        {"TransformerLens": ("sweep_lens", 15), "transformers, batched": ("sweep", 2.5)},
    ),
    "knob": Row("GPT-2, 48 tokens again after a knob change", {"transformers": ("knob", 50)}),
    "sampler": Row("Temperature and top-p on 50,257 logits", {"transformers": ("sampler", 10)}),
    "train": Row("Train tiny to 38 of 40, whole process", {"PyTorch": ("train", 2)}, whole_process=True),
    "memory": Row("GPT-2, peak memory", {"transformers": ("memory", 1 / 0.6)}, whole_process=True, unit="MB"),
    "ablation": Row("tiny, the ablation table", {"one question at a time": ("ablation_singly", None)}),
    "answer": Row("tiny, an answer with its attention", {}),
}


class Worker:
    """A process that does a named task and prints its figure. Models stay loaded between tasks."""

    def __init__(self, python, script):
        self.command, self.process = [python, str(HERE / script)], None

    def __call__(self, task, whole_process):
        time.sleep(0.3)  # the last contestant's threads must have stopped spinning
        if whole_process:
            start = time.perf_counter()
            with subprocess.Popen([*self.command, task], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
                figure = float(process.stdout.readline())
                return figure or 1000 * (time.perf_counter() - start)
        if self.process is None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self.process = subprocess.Popen(self.command, text=True, **pipes)
        print(task, file=self.process.stdin, flush=True)
        return 1000 * float(self.process.stdout.readline())

    def close(self):
        if self.process:
            self.process.communicate()


def figure(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def line(work, ours, unit, peer="", theirs=None, goal=None):
    ratio = theirs and theirs / ours
    verdict = "" if goal is None else "met" if ratio >= goal else "missed"
    against = f"{peer} {figure(theirs, unit)} | {ratio:.3g}×" if theirs else " | "
    print(f"| {work} | {figure(ours, unit)} | {against} | {f'{goal:.3g}×, {verdict}' if goal else ''} |", flush=True)


def race(contestants, rounds):
    """One round to warm up, then turns; the medians."""
    results = [[contestant() for contestant in contestants] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"some of: {', '.join([*ROWS, 'interface'])}")
    parser.add_argument("--peers", help="the Python of the peers' environment")
    parser.add_argument("--llama-cpp", type=Path, help="the folder of llama-bench and llama-quantize")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ |= {"XDG_STATE_HOME": str(scratch), "XDG_DATA_HOME": str(scratch), "TMPDIR": str(scratch)}
        os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        ours, peers = Worker(sys.executable, "ours.py"), Worker(args.peers, "peers.py")
        stack.callback(ours.close)
        stack.callback(peers.close)
        llama = cache(lambda: LlamaCpp(args.llama_cpp, args.peers, scratch))
        print("| Work | llmlab | Peer | Peer ÷ llmlab | Goal |\n|---|---|---|---|---|")
        for name, row in ((name, row) for name, row in ROWS.items() if name in (args.rows or ROWS)):
            rivals = {}
            for label, (task, _) in row.peers.items():
                if label.startswith("llama.cpp"):
                    rivals |= {label: partial(llama().token, task)} if args.llama_cpp and args.peers else {}
                elif name == "ablation" or args.peers:
                    rivals[label] = partial(ours if name == "ablation" else peers, task, row.whole_process)
            own, *theirs = race([partial(ours, name, row.whole_process), *rivals.values()], args.rounds)
            for label, value in zip(rivals, theirs, strict=True) if rivals else [("", None)]:
                line(row.work, own, row.unit, label, value, row.peers[label][1] if label else None)
        if "interface" in (args.rows or ["interface"]):
            interface.report(race, line, args.rounds)


if __name__ == "__main__":
    main()
