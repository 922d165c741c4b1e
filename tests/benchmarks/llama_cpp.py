"""llama.cpp on SmolLM2."""

import ctypes
import json
import os
import subprocess

from tests.benchmarks.tasks import model_named


class LlamaCpp:
    """Its benchmarks time the forward pass alone: they neither sample nor keep attention."""

    def __init__(self, programs):
        self.programs = programs
        library = ctypes.CDLL(str(next(programs.glob("libggml-cpu.*"))))
        assert library.ggml_cpu_has_avx2() or library.ggml_cpu_has_neon(), "this build has no vector instructions"

    def __call__(self, task, whole_process):
        work, name = task.split()
        file = model_named(name if "-" in name else f"{name}-BF16")
        program, options = {
            "token": ("llama-bench", "-p 0 -n 48 -d 14 -r 1 -o json"),
            "prompt": ("llama-bench", "-p 512 -n 0 -r 1 -o json"),
            "six": ("llama-batched-bench", "-c 1024 -npp 14 -ntg 24 -npl 6 -pps -kvu --output-format jsonl"),
        }[work]
        command = [self.programs / program, "-m", file, "-t", str(len(os.sched_getaffinity(0))), *options.split()]
        result = subprocess.run(command, check=True, capture_output=True, text=True)
        if work == "six":
            return 1000 * json.loads(next(line for line in result.stdout.splitlines() if "t_tg" in line))["t_tg"] / 24
        return 1000 * (512 if work == "prompt" else 1) / json.loads(result.stdout)[0]["avg_ts"]
