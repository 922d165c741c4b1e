"""Each command's arguments. Those that the app has too are in `tui/flags.py`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...engine.analysis.diffing import WINDOW
from ...engine.generation.experiment import SEED
from ...engine.generation.growing import DEPTH, FLOOR, MAX_NODES, USUAL_FLOOR, USUAL_NODES, parse_floor
from ...engine.sampling.draw import MAX_DRAWS
from ...engine.sampling.settings import Knob
from ...engine.training.planning import RATE, SIZES, STEPS, TRAINING_SEED
from ...engine.transformer.sites import TRACED_KINDS, parse_sites
from ..flags import THREADS, add_encoding, add_model_flags, add_sampler_flags, add_text, parse_ids
from ..parsing import Once, Parser, add_knob, checked

TOP = Knob("top", "top", 0, 10**6, (), "how many of the likeliest tokens to list", whole=True)
DRAWS = Knob("draws", "draws", 1, MAX_DRAWS, (), "draw so many times, and count", whole=True)
SEEDS = Knob("seeds", "seeds", 1, 100, (), "how many seeds to try, from --seed upwards", whole=True)
MODEL_HELP = "tiny, tiny-wide, tiny-ru, bigram, a model folder, a GGUF or text file, a hub name, or Ollama's name:tag"
STUDY_HELP = (
    "question-share, ablation, copying, blindfold, loop-cure, unseen, sum-order, induction, redundancy or "
    "question-marks"
)


def _add_model(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add_knob(parser, THREADS)


def _add_prompt(parser: Parser, name: str = "PROMPT", writes: bool = False, edits: bool = True) -> None:
    parser.add_argument("prompt", metavar=name, nargs="?", help="- reads it from standard input")
    add_model_flags(parser, writes, edits)


def _add_target(parser: Parser, has_versus: bool = True) -> None:
    add_text(parser, "--after", "the answer so far", action="append", default=[])
    add_text(parser, "--target", "the token to follow (default: the likeliest)")
    if has_versus:
        add_text(parser, "--versus", "measure the target's logit less this token's")


def _add_prompt_table(parser: Parser) -> None:
    meaning = "in place of one prompt, a table of them: prompt, corrupt, target, versus"
    parser.add_argument("--prompts", action=Once, type=Path, metavar="FILE", help=meaning)


def _add_ids(parser: Parser, meaning: str = "exact token ids from the start; the last is the target") -> None:
    parser.add_argument("--ids", action=Once, type=checked(parse_ids), help=meaning)


def _probs(parser: Parser) -> None:
    add_sampler_flags(parser)
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("--logits", action="append", help="numbers separated by commas, each after a label if you like")
    given.add_argument("--probs", action="append", help="probabilities, percentages or counts in place of logits")
    parser.add_argument("--history", action="append", default=[], help="ids seen so far, for the penalties: 0,2,0")
    add_knob(parser, DRAWS)
    parser.add_argument("--working", action="store_true", help="write out each stage's arithmetic")


def _generate(parser: Parser) -> None:
    _add_model(parser)
    _add_prompt(parser, writes=True)
    add_sampler_flags(parser)
    add_knob(parser, TOP)
    parser.add_argument("--attention", action="store_true", help="show where each head looked")


def _compare(parser: Parser) -> None:
    _add_model(parser)
    _add_prompt(parser, writes=True)
    add_sampler_flags(parser)
    add_knob(parser, SEEDS)
    each_help = "in place of settings, a row for each of these heads off: all, or L0H0,L1H1"
    parser.add_argument("--each-off", action=Once, metavar="HEADS", help=each_help)
    parser.add_argument("--setting", action="append", help="one row: a preset, or temperature=1.5,top-k=2")
    parser.add_argument("--contains", action=Once, metavar="TEXT", help="count the answers that hold this")
    _add_prompt_table(parser)


def _branches(parser: Parser) -> None:
    _add_model(parser)
    _add_prompt(parser)
    add_sampler_flags(parser)
    add_knob(parser, DEPTH)
    floor_help = f"{FLOOR.meaning} (default: {USUAL_FLOOR})"
    parser.add_argument("--floor", type=checked(parse_floor), default=USUAL_FLOOR, metavar="P", help=floor_help)
    add_text(parser, "--contains", "give each node's chance of an answer that holds this")
    deepen_help = "under this node, go as deep again and to a tenth of the floor: 464,3139"
    node = checked(partial(parse_ids, least=1))
    parser.add_argument("--deepen", action="append", type=node, default=[], metavar="IDS", help=deepen_help)
    add_knob(parser, MAX_NODES, default=USUAL_NODES)


def _diff(parser: Parser) -> None:
    _add_model(parser)
    parser.add_argument("other", metavar="OTHER", help="a second model with the same vocabulary")
    _add_prompt(parser, "TEXT")
    _add_ids(parser, "exact token ids, in place of the text's")
    add_knob(parser, WINDOW)
    add_knob(parser, TOP, default=10)


def _heads_or_lens(parser: Parser, top: int) -> None:
    _add_model(parser)
    _add_prompt(parser)
    _add_target(parser)
    _add_prompt_table(parser)
    _add_ids(parser)
    add_knob(parser, TOP, default=top)


def _inside(parser: Parser) -> None:
    _add_model(parser)
    _add_prompt(parser)
    _add_target(parser, has_versus=False)
    head_help = "whose attention to work out (default: the one with the largest direct effect)"
    parser.add_argument("--head", action=Once, metavar="HEAD", help=head_help)
    _add_ids(parser)
    add_knob(parser, TOP, default=5)


def _trace(parser: Parser) -> None:
    _add_model(parser)
    _add_prompt(parser, edits=False)
    _add_target(parser)
    _add_prompt_table(parser)
    add_text(parser, "--corrupt", "a prompt like the first, which leads to another answer")
    add_text(parser, "--subject", "in place of that, the words of the prompt to blur with noise")
    parser.add_argument("--site", type=str.lower, choices=TRACED_KINDS, help="what is patched (default: stream)")
    parser.add_argument("--noising", action="store_true", help="put corrupt values into the clean run")
    to_help = "let a head's change reach only these inputs: L9H9.q,L9H6.q"
    parser.add_argument("--to", action="extend", type=checked(parse_sites), default=[], metavar="SITES", help=to_help)
    add_knob(parser, SEED, default=1)
    add_knob(parser, TOP, default=6)


def _score(parser: Parser) -> None:
    _add_model(parser)
    _add_prompt(parser, "TEXT")


def _study(parser: Parser) -> None:
    parser.add_argument("name", metavar="NAME", help=STUDY_HELP)
    parser.add_argument("model", metavar="MODEL", nargs="?", default="tiny", help="default: tiny")
    add_knob(parser, THREADS)
    parser.add_argument("--beside", action=Once, metavar="MODEL", help="run it on a second model too")
    parser.add_argument("--answers", action="store_true", help="list the answers behind each row")
    parser.add_argument("--csv", action="store_true", help="print the rows as CSV")


def _pack(parser: Parser) -> None:
    parser.add_argument("lesson", metavar="LESSON", type=Path, help="its text file")
    parser.add_argument("--out", action=Once, metavar="FILE", type=Path, required=True, help="the zip to make")


def _train(parser: Parser) -> None:
    file_help = "a table, a deck, JSON Lines, q:/a: or plain text"
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?", help=file_help)
    parser.add_argument("--out", action=Once, metavar="DIR", type=Path, required=True, help="the model folder to make")
    parser.add_argument("--size", choices=SIZES, help="width 32, 64 or 128 (default: to suit the file)")
    for knob in (TRAINING_SEED, STEPS, RATE):
        add_knob(parser, knob)
    parser.add_argument("--text", action="store_true", help="read the file as plain text, whatever it looks like")
    add_encoding(parser)
    parser.add_argument("--resume", action="store_true", help="go on from where the training in DIR stopped")
    parser.add_argument("--dry-run", action="store_true", help="show what is read and planned, and stop")


ARGUMENTS: dict[str, Callable[[Parser], None]] = {
    "probs": _probs,
    "generate": _generate,
    "compare": _compare,
    "branches": _branches,
    "diff": _diff,
    "heads": partial(_heads_or_lens, top=12),
    "lens": partial(_heads_or_lens, top=5),
    "inside": _inside,
    "trace": _trace,
    "score": _score,
    "study": _study,
    "train": _train,
    "pack": _pack,
    "models": lambda parser: None,
    "info": _add_model,
}
