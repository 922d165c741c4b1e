"""The commands and their flags. Each command's own module is imported only when it runs."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from ...engine.analysis.diffing import WINDOW
from ...engine.generation.experiment import SEED
from ...engine.generation.growing import DEPTH, FLOOR, MAX_NODES, USUAL_FLOOR, USUAL_NODES, parse_floor
from ...engine.sampling.draw import MAX_DRAWS
from ...engine.sampling.settings import Knob
from ...engine.training.planning import RATE, SIZES, STEPS, TRAINING_SEED
from ...engine.transformer.sites import TRACED_KINDS, parse_sites
from ..flags import THREADS, add_encoding, add_model_flags, add_sampler_flags, add_text, parse_ids
from ..parsing import Once, Parser, add_knob, add_version, checked
from ..program import run_program
from .output import remark

TOP = Knob("top", "top", 0, 10**6, (), "how many of the likeliest tokens to list", whole=True)
DRAWS = Knob("draws", "draws", 1, MAX_DRAWS, (), "draw so many times, and count", whole=True)
SEEDS = Knob("seeds", "seeds", 1, 100, (), "how many seeds to try, from --seed upwards", whole=True)
MODEL_HELP = "tiny, tiny-wide, tiny-ru, bigram, a model folder, a GGUF or text file, a hub name, or Ollama's name:tag"
SHOPS = '"When John and Mary went to the shops, John gave the bag to"'
COMMANDS = {  # name: module, purpose, examples
    "probs": ("sampling", "pass your own logits through the sampler", (
        "--logits 2,1,0.1 --temperature 0.5", "--probs 0.5,0.3,0.2 --top-p 0.8 --draws 10000",
        '--logits "coffee 2, tea 1, water 0.1" --top-k 2')),
    "generate": ("writing", "answer a prompt, step by step", (
        'tiny "name a planet" --seed 3 --top 3', 'tiny "what is a token" --off L1H0 --temperature 0',
        "bigram the --repeat-penalty 2", 'gpt2 "Once upon a time" --preset chat --max-tokens 20')),
    "compare": ("comparing", "answer one prompt under several settings and seeds", (
        'tiny "name a planet"', 'bigram the --setting "temperature=0" --setting "temperature=0,dry=0.8"')),
    "branches": ("branching", "list every likely continuation, with its probability", (
        'tiny "name a planet" --contains mars', 'gpt2 "The Eiffel Tower is in the city of" --depth 4 --floor 0.005')),
    "diff": ("diffing", "show where two models' predictions differ along a text", (
        'tiny@100 tiny "a violin has four strings."',
        "HuggingFaceTB/SmolLM2-135M HuggingFaceTB/SmolLM2-135M-Instruct --prompt-file story.txt")),
    "heads": ("inspection", "measure what each head does to the next token", (
        'tiny "what is a token"', f'gpt2 {SHOPS} --bos --target " Mary" --versus " John"')),
    "lens": ("inspection", "show what the model would say after each layer", (
        'tiny "name a planet"', f"gpt2 {SHOPS}")),
    "inside": ("inside", "follow the last token through the model, with its real numbers", (
        'tiny "name a planet" --after " " --head L1H0', f"gpt2 {SHOPS} --head L9H9")),
    "trace": ("tracing", "find where an answer is decided, by patching", (
        'tiny "what is amber" --corrupt "what is honey" --after " " --target a --versus b',
        f'gpt2 {SHOPS} --corrupt {SHOPS.replace(", John", ", Mary")} --target " Mary" --versus " John" --site head',
        'gpt2 "The Eiffel Tower is in the city of" --subject "Eiffel Tower" --target " Paris" --site mlp')),
    "score": ("inspection", "show how well the model foresees a text", (
        'bigram "the coffee is strong"', 'gpt2 "The cat sat on the mat." --bos')),
    "study": ("studies", "ask a question of all of a model's answers", (
        "ablation", "question-share tiny-ru --csv", "ablation tiny --beside tiny-wide", "induction gpt2")),
    "train": ("training", "train a character model on pairs or plain text", (
        "pairs.csv --out my-model", "--out my-model --resume", "novel.txt --out novel --size wide")),
    "pack": ("packing", "put a lesson and its models into one file for a class", ("lesson.txt --out class.zip",)),
    "models": ("catalog", "list the models at hand", ("", "--json")),
    "info": ("catalog", "describe a model", ("tiny", "tiny-wide --json")),
}  # fmt: skip
ON_A_TEXT = ("generate", "compare", "branches", "diff", "heads", "lens", "inside", "trace", "score")


def build_parser() -> Parser:
    parser = Parser(
        prog="llmlab",
        description="Look inside language models from the command line. llmlab-tui opens the app.",
        epilog="examples:\n" + "\n".join(f"  llmlab {name} {COMMANDS[name][2][0]}" for name in ("probs", "generate")),
    )
    add_version(parser)
    chooser = parser.add_subparsers(dest="command", metavar="COMMAND")
    sub = {}
    for name, (_, purpose, examples) in COMMANDS.items():
        epilog = "examples:\n" + "\n".join(f"  llmlab {name} {example}".rstrip() for example in examples)
        sub[name] = chooser.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.", epilog=epilog)
        sub[name].add_argument("--json", action="store_true", help="print one JSON object")
    for name in (*ON_A_TEXT, "info"):
        sub[name].add_argument("model", metavar="MODEL", help=MODEL_HELP)
        if name == "diff":
            sub[name].add_argument("other", metavar="OTHER", help="a second model with the same vocabulary")
        if name != "info":
            metavar = "TEXT" if name in ("score", "diff") else "PROMPT"
            sub[name].add_argument("prompt", metavar=metavar, nargs="?", help="- reads it from standard input")
            add_model_flags(sub[name], writes=name in ("generate", "compare"), edits=name != "trace")
    for name in ("probs", "generate", "compare", "branches"):
        add_sampler_flags(sub[name])
    for name in (*ON_A_TEXT, "study", "info"):
        add_knob(sub[name], THREADS)
    _add_own_flags(sub)
    _add_trace_flags(sub["trace"])
    _add_branches_flags(sub["branches"])
    _add_diff_flags(sub["diff"])
    return parser


def _add_branches_flags(parser: Parser) -> None:
    add_knob(parser, DEPTH)
    floor_help = f"{FLOOR.meaning} (default: {USUAL_FLOOR})"
    parser.add_argument("--floor", type=checked(parse_floor), default=USUAL_FLOOR, metavar="P", help=floor_help)
    add_text(parser, "--contains", "give each node's chance of an answer that holds this")
    deepen_help = "under this node, go as deep again and to a tenth of the floor: 464,3139"
    node = checked(partial(parse_ids, least=1))
    parser.add_argument("--deepen", action="append", type=node, default=[], metavar="IDS", help=deepen_help)
    add_knob(parser, MAX_NODES, default=USUAL_NODES)


def _add_diff_flags(parser: Parser) -> None:
    parser.add_argument("--ids", action=Once, type=checked(parse_ids), help="exact token ids, in place of the text's")
    add_knob(parser, WINDOW)
    add_knob(parser, TOP, default=10)


def _add_trace_flags(parser: Parser) -> None:
    add_text(parser, "--corrupt", "a prompt like the first, which leads to another answer")
    add_text(parser, "--subject", "in place of that, the words of the prompt to blur with noise")
    parser.add_argument("--site", type=str.lower, choices=TRACED_KINDS, help="what is patched (default: stream)")
    parser.add_argument("--noising", action="store_true", help="put corrupt values into the clean run")
    to_help = "let a head's change reach only these inputs: L9H9.q,L9H6.q"
    parser.add_argument("--to", action="extend", type=checked(parse_sites), default=[], metavar="SITES", help=to_help)
    add_knob(parser, SEED, default=1)
    add_knob(parser, TOP, default=6)


def _add_own_flags(sub: dict[str, Parser]) -> None:
    given = sub["probs"].add_mutually_exclusive_group(required=True)
    given.add_argument(
        "--logits", action="append", help="numbers apart by commas, each with a label before it if you like"
    )
    given.add_argument("--probs", action="append", help="probabilities, percentages or counts in place of logits")
    sub["probs"].add_argument(
        "--history", action="append", default=[], help="ids seen so far, for the penalties: 0,2,0"
    )
    add_knob(sub["probs"], DRAWS)
    sub["probs"].add_argument("--working", action="store_true", help="write out each stage's arithmetic")

    add_knob(sub["generate"], TOP)
    sub["generate"].add_argument("--attention", action="store_true", help="show where each head looked")
    add_knob(sub["compare"], SEEDS)
    each_help = "in place of settings, a row for each of these heads off: all, or L0H0,L1H1"
    sub["compare"].add_argument("--each-off", action=Once, metavar="HEADS", help=each_help)
    sub["compare"].add_argument("--setting", action="append", help="one row: a preset, or temperature=1.5,top-k=2")

    sub["compare"].add_argument("--contains", action=Once, metavar="TEXT", help="count the answers that hold this")
    for name in ("heads", "lens", "inside", "trace"):
        add_text(sub[name], "--after", "the answer so far", action="append", default=[])
        add_text(sub[name], "--target", "the token to follow (default: the likeliest)")
        if name != "inside":
            add_text(sub[name], "--versus", "measure the target's logit less this token's")
    for name in ("heads", "lens", "trace", "compare"):
        prompts_help = "in place of one prompt, a table of them: prompt, corrupt, target, versus"
        sub[name].add_argument("--prompts", action=Once, type=Path, metavar="FILE", help=prompts_help)
    head_help = "whose attention to work out (default: the one with the largest direct effect)"
    sub["inside"].add_argument("--head", action=Once, metavar="HEAD", help=head_help)
    for name in ("heads", "lens", "inside"):
        sub[name].add_argument(
            "--ids", action=Once, type=checked(parse_ids), help="exact token ids from the start; the last is the target"
        )
        add_knob(sub[name], TOP, default=12 if name == "heads" else 5)

    names = "question-share, ablation, copying, blindfold, loop-cure, unseen, sum-order, induction, redundancy or "
    names += "question-marks"
    sub["study"].add_argument("name", metavar="NAME", help=names)
    sub["study"].add_argument("model", metavar="MODEL", nargs="?", default="tiny", help="default: tiny")
    sub["study"].add_argument("--beside", action=Once, metavar="MODEL", help="run it on a second model too")
    sub["study"].add_argument("--answers", action="store_true", help="list the answers behind each row")
    sub["study"].add_argument("--csv", action="store_true", help="print the rows as CSV")

    sub["pack"].add_argument("lesson", metavar="LESSON", type=Path, help="its text file")
    sub["pack"].add_argument("--out", action=Once, metavar="FILE", type=Path, required=True, help="the zip to make")

    train = sub["train"]
    train.add_argument(
        "file", metavar="FILE", type=Path, nargs="?", help="a table, a deck, JSON Lines, q:/a: or plain text"
    )
    train.add_argument("--out", action=Once, metavar="DIR", type=Path, required=True, help="the model folder to make")
    train.add_argument("--size", choices=SIZES, help="width 32, 64 or 128 (default: to suit the file)")
    for knob in (TRAINING_SEED, STEPS, RATE):
        add_knob(train, knob)
    train.add_argument("--text", action="store_true", help="read the file as plain text, whatever it looks like")
    add_encoding(train)
    train.add_argument("--resume", action="store_true", help="go on from where the training in DIR stopped")
    train.add_argument("--dry-run", action="store_true", help="show what is read and planned, and stop")


def main(words: Sequence[str] | None = None) -> int:
    def body() -> int | None:
        parser = build_parser()
        args = parser.parse(words)
        if args.command is None:
            parser.print_help()
            return None
        module = import_module(f".{COMMANDS[args.command][0]}", __package__)
        status: int | None = getattr(module, args.command)(args)
        remark(getattr(args, "afterword", ""))  # advice that would only be in the way of an error
        return status

    return run_program("llmlab", body)
