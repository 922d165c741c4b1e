"""The table of commands. Each command's own module is imported only when it runs."""

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from ..parsing import Parser, add_version
from ..program import run_program
from .arguments import ARGUMENTS
from .output import remark


class Subcommand(NamedTuple):
    module: str  # it has a function with the command's name
    purpose: str
    examples: tuple[str, ...]


SHOPS = '"When John and Mary went to the shops, John gave the bag to"'
COMMANDS = {
    "probs": Subcommand("sampling", "pass your own logits through the sampler", (
        "--logits 2,1,0.1 --temperature 0.5", "--probs 0.5,0.3,0.2 --top-p 0.8 --draws 10000",
        '--logits "coffee 2, tea 1, water 0.1" --top-k 2')),
    "generate": Subcommand("writing", "answer a prompt, step by step", (
        'tiny "name a planet" --seed 3 --top 3', 'tiny "what is a token" --off L1H0 --temperature 0',
        "bigram the --repeat-penalty 2", 'gpt2 "Once upon a time" --preset chat --max-tokens 20')),
    "compare": Subcommand("comparing", "answer one prompt under several settings and seeds", (
        'tiny "name a planet"', 'bigram the --setting "temperature=0" --setting "temperature=0,dry=0.8"')),
    "branches": Subcommand("branching", "list every likely continuation, with its probability", (
        'tiny "name a planet" --contains mars', 'gpt2 "The Eiffel Tower is in the city of" --depth 4 --floor 0.005')),
    "diff": Subcommand("diffing", "show where two models' predictions differ along a text", (
        'tiny@100 tiny "a violin has four strings."',
        "HuggingFaceTB/SmolLM2-135M HuggingFaceTB/SmolLM2-135M-Instruct --prompt-file story.txt")),
    "heads": Subcommand("inspection", "measure what each head does to the next token", (
        'tiny "what is a token"', f'gpt2 {SHOPS} --bos --target " Mary" --versus " John"')),
    "lens": Subcommand("inspection", "show what the model would say after each layer", (
        'tiny "name a planet"', f"gpt2 {SHOPS}")),
    "inside": Subcommand("inside", "follow the last token through the model, with its real numbers", (
        'tiny "name a planet" --after " " --head L1H0', f"gpt2 {SHOPS} --head L9H9")),
    "trace": Subcommand("tracing", "find where an answer is decided, by patching", (
        'tiny "what is amber" --corrupt "what is honey" --after " " --target a --versus b',
        f'gpt2 {SHOPS} --corrupt {SHOPS.replace(", John", ", Mary")} --target " Mary" --versus " John" --site head',
        'gpt2 "The Eiffel Tower is in the city of" --subject "Eiffel Tower" --target " Paris" --site mlp')),
    "score": Subcommand("inspection", "show how well the model foresees a text", (
        'bigram "the coffee is strong"', 'gpt2 "The cat sat on the mat." --bos')),
    "study": Subcommand("studies", "ask a question of all of a model's answers", (
        "ablation", "question-share tiny-ru --csv", "ablation tiny --beside tiny-wide", "induction gpt2")),
    "train": Subcommand("training", "train a character model on pairs or plain text", (
        "pairs.csv --out my-model", "--out my-model --resume", "novel.txt --out novel --size wide")),
    "pack": Subcommand("packing", "put a lesson and its models into one file for a class", (
        "lesson.txt --out class.zip",)),
    "models": Subcommand("catalog", "list the models at hand", ("", "--json")),
    "info": Subcommand("catalog", "describe a model", ("tiny", "tiny-wide --json")),
}  # fmt: skip


def _examples(lines: Sequence[str]) -> str:
    return "examples:\n" + "\n".join(f"  llmlab {line}".rstrip() for line in lines)


def build_parser() -> Parser:
    parser = Parser(
        prog="llmlab",
        description="Look inside language models from the command line. llmlab-tui opens the app.",
        epilog=_examples([f"{name} {COMMANDS[name].examples[0]}" for name in ("probs", "generate")]),
    )
    add_version(parser)
    chooser = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (_, purpose, examples) in COMMANDS.items():
        epilog = _examples([f"{name} {example}" for example in examples])
        own = chooser.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.", epilog=epilog)
        own.add_argument("--json", action="store_true", help="print one JSON object")
        ARGUMENTS[name](own)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    def body() -> int | None:
        parser = build_parser()
        args = parser.parse(words)
        if args.command is None:
            parser.print_help()
            return None
        module = import_module(f".{COMMANDS[args.command].module}", __package__)
        status: int | None = getattr(module, args.command)(args)
        remark(getattr(args, "afterword", ""))  # advice that would only be in the way of an error
        return status

    return run_program("llmlab", body)
