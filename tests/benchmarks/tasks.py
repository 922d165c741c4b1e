"""What both sides are given, and how a side reports."""

import os
import random
import resource
import sys
import time
from pathlib import Path

GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
LARGE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MODELS = {"gpt2": GPT2, "smol": SMOL, "large": LARGE}
CORPUS = Path(__file__).parents[2] / "assets/corpora/english.txt"
PROMPT = "When John and Mary went to the shops, John gave the bag to"  # 14 tokens
LONG_PROMPT = random.Random(0).choices(range(49_000), k=512)
TOKENS, TEMPERATURE, TOP_P = 48, 0.8, 0.9
MARY, JOHN = 5335, 1757
CLEAN = "After John and Mary went to the store, Mary gave a bottle of milk to"  # 17 tokens, with the start token
TOWER, DEPTH, FLOOR = "The Eiffel Tower is in the city of", 4, 0.005
CORRUPT = CLEAN.replace(", Mary", ", John")


def model_named(word):
    """large-Q8_0 is that file in the folder of --gguf."""
    return (
        f"{os.environ['GGUF_FOLDER']}/{word}.gguf" if word.startswith(("large-", "smol-")) else MODELS.get(word, word)
    )


def timed(work, count=1):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) / count


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def serve(tasks):
    """One task from the arguments, or many from standard input. A task that returns nothing is timed from outside.

    A task is a function's name and its arguments: "token smol".
    """
    results, sys.stdout = sys.stdout, sys.stderr
    for task in sys.argv[1:] or sys.stdin:
        name, *arguments = (model_named(word) for word in task.split())
        print(tasks[name](*arguments) or 0, file=results, flush=True)
