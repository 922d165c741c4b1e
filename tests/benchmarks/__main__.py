"""Every speed goal beside its peer, in one run. See docs/speed.md.

python -m tests.benchmarks [--peers PYTHON] [--llama-cpp BIN_FOLDER --gguf FOLDER] [--rounds N] [ROW ...]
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
from functools import partial
from pathlib import Path

from tests.benchmarks import interface
from tests.benchmarks.llama_cpp import LlamaCpp

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Row:
    work: str
    task: str
    peers: dict  # each peer's label, to who runs it, its task, and the goal for peer ÷ ours (None: for the record)
    whole_process: bool = False
    unit: str = "ms"


def transformers(task, goal):
    """In both precisions. The goal is set against the faster."""
    return {f"transformers {dtype}": ("peers", f"{task} {dtype}", goal) for dtype in ("float32", "bfloat16")}


def llama_cpp(task, goal=None):
    return {"llama.cpp": ("llama.cpp", task, goal)}


TOKEN = "a token, with attention and top-p"
ROWS = {
    "large_launch": Row("1.7B, launch to first logits", "launch large", transformers("launch large", 3), True),
    "large_token": Row(f"1.7B, {TOKEN}", "token large", transformers("token large", 2.5) | llama_cpp("token large", 1)),
    "large_six": Row(
        "1.7B, six continuations, a token of each",
        "six large",
        llama_cpp("six large") | {"llmlab, one token": ("ours", "token large", 1 / 1.6)},
    ),
    "large_prompt": Row(
        "1.7B, a 512-token prompt",
        "prompt large last",
        transformers("prompt large last", None) | llama_cpp("prompt large"),
    ),
    "q8": Row(f"1.7B as Q8_0, {TOKEN}", "token large-Q8_0", llama_cpp("token large-Q8_0", 0.9)),
    "q4": Row(f"1.7B as Q4_K_M, {TOKEN}", "token large-Q4_K_M", llama_cpp("token large-Q4_K_M", 0.7)),
    "q4_prompt": Row(
        "1.7B as Q4_K_M, a 512-token prompt", "prompt large-Q4_K_M last", llama_cpp("prompt large-Q4_K_M")
    ),
    "q4_memory": Row("1.7B as Q4_K_M, peak memory", "memory large-Q4_K_M", {}, True, "MB"),
    "gguf_launch": Row(
        "1.7B as a GGUF file in bfloat16, launch to first logits",
        "launch large-BF16",
        {"llmlab, from safetensors": ("ours", "launch large", None)},
        True,
    ),
    "large_memory": Row("1.7B, peak memory", "memory large", transformers("memory large", None), True, "MB"),
    "smol_token": Row(f"135M, {TOKEN}", "token smol", transformers("token smol", 4) | llama_cpp("token smol", 0.8)),
    "smol_long": Row("135M, peak memory for 2,000 tokens", "memory smol 2000", {}, True, "MB"),
    "two_runs": Row(
        "135M, two runs at once",
        "two_runs smol together",
        {"one after the other": ("ours", "two_runs smol apart", 0.8)},
    ),
    "busy": Row(
        "135M, a token beside a busy process", "beside_busy smol", {"one thread": ("ours", "beside_busy smol 1", None)}
    ),
    "launch": Row("GPT-2, launch to first logits", "launch gpt2", transformers("launch gpt2", 4), True),
    "gpt2_token": Row(f"GPT-2, {TOKEN}", "token gpt2", transformers("token gpt2", 2.3)),
    "prompt": Row("GPT-2, 512 tokens with all logits", "prompt gpt2 all", transformers("prompt gpt2 all", None)),
    "sweep": Row(
        "GPT-2, each of 144 heads off, 14 tokens",
        "sweep",
        {"TransformerLens": ("peers", "sweep_lens", 15)} | transformers("sweep", 2.5),
    ),
    "trace_stream": Row(
        "GPT-2, trace of the stream, 12 × 17", "tracing stream", {"TransformerLens": ("peers", "tracing stream", 40)}
    ),
    "trace_heads": Row("GPT-2, trace of 144 heads", "tracing head", {"TransformerLens": ("peers", "tracing head", 25)}),
    "branches": Row("GPT-2, 45 branches", "branching", transformers("branching", 10)),
    "knob": Row("GPT-2, 48 tokens again after a knob change", "knob", {"transformers": ("peers", "knob", 50)}),
    "memory": Row("GPT-2, peak memory", "memory gpt2", transformers("memory gpt2", None), True, "MB"),
    "sampler": Row("Temperature and top-p on 50,257 logits", "sampler", {"transformers": ("peers", "sampler", 10)}),
    "train": Row("Train tiny to 38 of 40, whole process", "train", {"PyTorch": ("peers", "train", 2)}, True),
    "ablation": Row(
        "tiny, the ablation table", "ablation", {"one question at a time": ("ours", "ablation_singly", None)}
    ),
    "answer": Row("tiny, an answer", "answer", {}),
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
            self.process = None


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
    parser.add_argument("--llama-cpp", type=Path, help="the folder of llama-bench and llama-batched-bench")
    parser.add_argument("--gguf", type=Path, help="the folder of large-Q8_0.gguf and its like")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ |= {"XDG_STATE_HOME": str(scratch), "XDG_DATA_HOME": str(scratch), "TMPDIR": str(scratch)}
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS"):  # all run at their best
            os.environ.pop(name, None)
        os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        workers = {"ours": Worker(sys.executable, "ours.py")}
        if args.peers:
            workers["peers"] = Worker(args.peers, "peers.py")
        closing = list(workers.values())
        if args.gguf:
            os.environ["GGUF_FOLDER"] = str(args.gguf.absolute())
        if args.gguf and args.llama_cpp:
            workers["llama.cpp"] = LlamaCpp(args.llama_cpp)
        print("| Work | llmlab | Peer | Peer ÷ llmlab | Goal |\n|---|---|---|---|---|")
        for row in (row for name, row in ROWS.items() if name in (args.rows or ROWS)):
            if "large-" in row.task and not args.gguf:
                continue
            peers = {label: peer for label, peer in row.peers.items() if peer[0] in workers}
            entries = [("ours", row.task), *(peer[:2] for peer in peers.values())]
            own, *theirs = race([partial(workers[who], task, row.whole_process) for who, task in entries], args.rounds)
            figures = dict(zip(peers, theirs, strict=True))
            precisions = sorted((label for label in figures if label.startswith("transformers ")), key=figures.get)
            for label, (*_, goal) in peers.items():
                line(row.work, own, row.unit, label, figures[label], None if label in precisions[1:] else goal)
            if not peers:
                line(row.work, own, row.unit)
            for worker in closing:  # so that one row's models do not crowd the next
                worker.close()
        if "interface" in (args.rows or ["interface"]):
            interface.report(race, line, args.rounds)


if __name__ == "__main__":
    main()
