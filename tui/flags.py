"""The flags that the app and the commands share, and the way from flags to an experiment."""

import argparse
import json
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..engine.cores import MAX_THREADS
from ..engine.edits.kinds import ABLATIONS, MAX_STRENGTH, Patch, Steer, parse_hidden
from ..engine.errors import LabError, excerpt
from ..engine.files import MAX_TEXT_BYTES, Remark, decode, read_text
from ..engine.generation.experiment import MAX_TOKENS, SEED, check_date
from ..engine.models.conversation import messages_in, parse_switches, read_messages
from ..engine.sampling.settings import KNOBS, ORDERS, PRESETS, SCOPES, Knob, Sampler
from ..engine.transformer.sites import parse_sites, site_names
from .parsing import Once, Parser, add_knob, checked

EXPERIMENT_FIELDS = (
    "seed",
    "off",
    "ablate",
    "forced",
    "max_tokens",
    "bos",
    "chat",
    "date",
    "hide",
    "system",
    "prefill",
)
SITES_HELP = """A site is a head (L3H1), its query, key or value (L3H1.q), a neuron (L3N204),
L3.stream, L3.attn or L3.mlp. @4 or @4-7 after it limits it to those positions."""
THREADS = Knob("threads", "threads", 1, MAX_THREADS, (), "how many to compute on (default: the free cores)", whole=True)
LAYER = Knob("layer", "layer", 0, 9999, (), "whose stream is steered (default: the middle one)", whole=True)
FROM_AT = Knob("from_at", "from-at", 0, 10**6, (), "the position in it to take them from, if another", whole=True)
STRENGTH = Knob("strength", "strength", -MAX_STRENGTH, MAX_STRENGTH, (), "how hard to steer (default: 1)")


def add_sampler_flags(parser: Parser) -> None:
    group = parser.add_argument_group("sampler")
    for knob in (*KNOBS.values(), SEED):
        add_knob(group, knob)
    group.add_argument("--penalty-scope", choices=SCOPES, help="whether penalties see the prompt too (default: all)")
    group.add_argument("--order", choices=ORDERS, help="the order of the stages (default: transformers)")
    group.add_argument("--preset", choices=PRESETS, help="settings for a job; other flags override it")


def add_model_flags(parser: Parser, writes: bool = False, edits: bool = True) -> None:
    group = parser.add_argument_group("model")
    switch = argparse.BooleanOptionalAction
    group.add_argument("--prompt-file", action=Once, type=Path, metavar="FILE", help="read the prompt from a file")
    json_help = "the prompt as a JSON string, which can hold any character: '\"one\\\\ntwo\"'"
    group.add_argument("--prompt-json", action=Once, type=checked(_json_string), metavar="JSON", help=json_help)
    add_encoding(group)
    group.add_argument("--bos", action=switch, help="put the start token first (default: as its tokenizer does)")
    group.add_argument("--chat", action=switch, help="apply the model's chat template")
    add_text(group, "--system", "the system prompt; like the next three, it implies --chat")
    messages_help = "the turns so far: a JSON list of role and content. A prompt is then the user's last turn"
    group.add_argument("--messages", action=Once, type=Path, metavar="FILE", help=messages_help)
    group.add_argument("--messages-json", action=Once, type=checked(messages_in), help=argparse.SUPPRESS)
    add_text(group, "--prefill", "the start of the assistant's reply, which is continued")
    switch_help = "one of the chat template's own: enable_thinking=false"
    group.add_argument("--switch", action="append", metavar="NAME=VALUE", help=switch_help)
    date_help = "what a chat template prints as today: 2026-03-31"
    group.add_argument("--date", type=checked(check_date), help=date_help)
    group.add_argument("--fingerprint", metavar="CODE", help="say so if the model's is another; llmlab info shows it")
    if writes:
        add_knob(group, MAX_TOKENS)
        force_help = "take these token ids at these steps: 1:24,5:3"
        group.add_argument(
            "--force", dest="forced", action="extend", type=checked(_forced), metavar="STEP:ID", help=force_help
        )
    if edits:
        _add_edit_flags(parser.add_argument_group("edits", SITES_HELP))


def _add_edit_flags(group: Any) -> None:
    sites = {"type": checked(parse_sites), "metavar": "SITES"}
    group.add_argument("--off", action="extend", help="switch heads or other sites off: L0H1,L1.mlp@4", **sites)
    group.add_argument("--ablate", choices=ABLATIONS, help="what stands in for whatever is off (default: zero)")
    group.add_argument("--patch", action="append", help="put in the values that another prompt has there", **sites)
    add_text(group, "--from", "that other prompt", dest="source", action="append")
    add_text(group, "--from-after", "the answer so far to it", action="append")
    add_knob(group, FROM_AT, action="append")
    add_text(group, "--steer", "add this text's stream at every position; several give their mean", action="append")
    add_text(group, "--against", "less this text's", action="append")
    add_knob(group, LAYER)
    add_knob(group, STRENGTH)
    hide_help = "let no head look at 3-4, question, system or a turn such as user1; with :N, after N written tokens"
    group.add_argument("--hide", action="extend", type=checked(parse_hidden), metavar="SPAN", help=hide_help)


def add_text(group: Any, flag: str, meaning: str, **options: Any) -> None:
    """With a twin that takes a JSON string, which can hold any character."""
    options = {"action": Once, "dest": flag[2:].replace("-", "_")} | options
    group.add_argument(flag, metavar="TEXT", help=meaning, **options)
    group.add_argument(f"{flag}-json", type=checked(_json_string), help=argparse.SUPPRESS, **options)


def add_encoding(group: Any) -> None:
    group.add_argument("--encoding", metavar="NAME", help="that of the file, such as cp1250 (default: detected)")


def _json_string(text: str) -> str:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), str):
            return value
    raise LabError(f"{excerpt(text)} should be a JSON string, in double quotes.")


def _forced(text: str) -> tuple[tuple[int, int], ...]:
    if not re.fullmatch(r"\d{1,9}:\d{1,9}(,\d{1,9}:\d{1,9})*", text):
        raise LabError(f"{excerpt(text)} should be a step and a token id, such as 1:24 or 1:24,5:3.")
    return tuple((int(step), int(token)) for step, token in re.findall(r"(\d+):(\d+)", text))


def parse_ids(text: str, least: int = 2) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,9}(,\d{1,9})*", text) or text.count(",") < least - 1:
        raise LabError(
            f"{excerpt(text)} should be {'two or more ' if least > 1 else ''}token ids, separated by commas."
        )
    return tuple(map(int, text.split(",")))


def _given(args: argparse.Namespace, fields: Sequence[str]) -> dict[str, Any]:
    return {field: value for field in fields if (value := getattr(args, field, None)) is not None}


def sampler_from(args: argparse.Namespace, base: Sampler) -> Sampler:
    preset = getattr(args, "preset", None)
    return (PRESETS[preset].sampler if preset else base).having(**_given(args, list(vars(base))))


def _patches(args: argparse.Namespace) -> dict[str, Any]:
    """One --from serves every --patch; several pair up with them in order. So do the flags that go with it."""
    groups = args.patch or []
    if not (groups or args.source or args.from_after or args.from_at):
        return {}
    lists = args.source or [], args.from_after or [""], args.from_at or [None]
    if not groups or any(len(values) not in (1, len(groups)) for values in lists):
        raise LabError(
            "--patch needs a --from: one for all, or one for each. The same goes for --from-after and --from-at."
        )
    each = zip(groups, *(values * len(groups) if len(values) == 1 else values for values in lists), strict=True)
    return {"patch": [Patch(name, *source) for sites, *source in each for name in site_names(sites)]}


def _steering(args: argparse.Namespace) -> dict[str, Any]:
    settings = _given(args, ("layer", "strength"))
    if not (args.steer or args.against or settings):
        return {}
    if not (args.steer and args.against):
        raise LabError("Steering needs both --steer and --against.")
    return {"steer": Steer(args.steer, args.against, **settings)}


def _conversation(args: argparse.Namespace, on_guess: Remark) -> dict[str, Any]:
    fields: dict[str, Any] = {"switches": parse_switches(args.switch)} if args.switch else {}
    if args.messages or args.messages_json:
        messages = read_messages(args.messages, on_guess, args.encoding) if args.messages else args.messages_json
        fields |= {"messages": messages, "prompt": args.prompt or ""}
    if args.chat is False and (fields or args.system is not None or args.prefill is not None):
        raise LabError("A conversation needs the chat template, so leave out --no-chat.")
    return fields


def fields_from(args: argparse.Namespace, on_guess: Remark) -> dict[str, Any]:
    """The fields of an experiment that flags have set, the sampler aside."""
    fields = _given(args, ("prompt", *EXPERIMENT_FIELDS))
    if "patch" in args:  # a command that takes edits
        fields |= _patches(args) | _steering(args)
    fields |= _conversation(args, on_guess)
    if len(_given(args, ("prompt", "prompt_file", "prompt_json"))) > 1:
        raise LabError("Give one of a prompt, --prompt-file and --prompt-json, not several.")
    if args.prompt_json is not None:
        fields["prompt"] = args.prompt_json
    elif args.prompt_file:
        fields["prompt"] = prompt_in(args.prompt_file, on_guess, args.encoding)
    elif fields.get("prompt") == "-":
        piped = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1) if sys.stdin else b""
        fields["prompt"] = decode(piped, "The input", args.encoding, on_guess).removesuffix("\n")
    return fields


def prompt_in(path: Path, on_guess: Remark, encoding: str | None = None) -> str:
    """The newline that closes a file's last line is no part of the prompt."""
    return read_text(path, encoding, on_guess).removesuffix("\n")
