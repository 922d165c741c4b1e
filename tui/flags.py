"""The flags that the app and the commands share, and the way from flags to an experiment and back."""

import argparse
import io
import os
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from ..engine.errors import LabError, excerpt
from ..engine.files import MAX_TEXT_BYTES, decode, read_text
from ..engine.generation.experiment import MAX_TOKENS, SEED, Experiment
from ..engine.models.catalog import lasting_name
from ..engine.sampling.settings import KNOBS, ORDERS, PRESETS, SCOPES, Knob, Sampler
from ..engine.transformer.ablation import ABLATIONS
from ..engine.transformer.config import head_names, parse_heads
from .text import visible

EXPERIMENT_FIELDS = ("seed", "off", "ablate", "forced", "max_tokens", "bos", "chat")


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise LabError(f"{message.rstrip('.')}. See {self.prog} --help")

    def parse(self, words: Sequence[str] | None) -> argparse.Namespace:
        """Like `parse_args`, but a value may begin with a minus, as in --logits -3,0,3."""
        joined: list[str] = []
        for word in sys.argv[1:] if words is None else words:
            if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-([\d.]|inf)", word):
                joined[-1] += f"={word}"
            else:
                joined.append(word)
        return self.parse_args(joined)


class Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"llmlab {version('llmlab-tui')}")
        parser.exit()


def add_version(parser: Parser) -> None:
    parser.add_argument("--version", action=Version, nargs=0, help="show the version and exit")


def checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """Let argparse show our message in place of its own."""

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except LabError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return convert


def flag_of(field: str) -> str:
    return "--" + field.replace("_", "-")


def add_knob(group: Any, knob: Knob, **options: Any) -> None:
    metavar = "N" if knob.whole else "X"
    group.add_argument(flag_of(knob.field), type=checked(knob.parse), metavar=metavar, help=knob.meaning, **options)


def add_sampler_flags(parser: Parser) -> None:
    group = parser.add_argument_group("sampler")
    for knob in (*KNOBS.values(), SEED):
        add_knob(group, knob)
    group.add_argument("--penalty-scope", choices=SCOPES, help="whether penalties see the prompt too (default: all)")
    group.add_argument("--order", choices=ORDERS, help="the order of the stages (default: transformers)")
    group.add_argument("--preset", choices=PRESETS, help="settings for a job; other flags override it")


def add_model_flags(parser: Parser, writes: bool = False) -> None:
    group = parser.add_argument_group("model")
    switch = argparse.BooleanOptionalAction
    group.add_argument("--prompt-file", type=Path, metavar="FILE", help="read the prompt from a file")
    group.add_argument("--bos", action=switch, help="put the start token first (default: as its tokenizer does)")
    group.add_argument("--chat", action=switch, help="apply the model's chat template")
    group.add_argument("--off", type=checked(parse_heads), metavar="HEADS", help="switch heads off: L0H1,L1H0")
    group.add_argument("--ablate", choices=ABLATIONS, help="what stands in for a head that is off (default: zero)")
    if writes:
        add_knob(group, MAX_TOKENS)
        force_help = "take these token ids at these steps: 1:24,5:3"
        group.add_argument("--force", dest="forced", type=checked(_forced), metavar="STEP:ID", help=force_help)


def _forced(text: str) -> tuple[tuple[int, int], ...]:
    if not re.fullmatch(r"\d{1,9}:\d{1,9}(,\d{1,9}:\d{1,9})*", text):
        raise LabError(f"{excerpt(text)} should be a step and a token id, such as 1:24 or 1:24,5:3.")
    return tuple((int(step), int(token)) for step, token in re.findall(r"(\d+):(\d+)", text))


def _given(args: argparse.Namespace, fields: Sequence[str]) -> dict[str, Any]:
    return {field: value for field in fields if (value := getattr(args, field, None)) is not None}


def sampler_from(args: argparse.Namespace, base: Sampler) -> Sampler:
    preset = getattr(args, "preset", None)
    return (PRESETS[preset].sampler if preset else base).having(**_given(args, list(vars(base))))


def fields_from(args: argparse.Namespace) -> dict[str, Any]:
    """The fields of an experiment that flags have set, the sampler aside."""
    fields = _given(args, ("prompt", *EXPERIMENT_FIELDS))
    if args.prompt_file and "prompt" in fields:
        raise LabError("Give a prompt or --prompt-file, not both.")
    if args.prompt_file:
        fields["prompt"] = prompt_in(args.prompt_file)
    elif fields.get("prompt") == "-":
        fields["prompt"] = decode(sys.stdin.buffer.read(MAX_TEXT_BYTES + 1), "The input").removesuffix("\n")
    return fields


def prompt_in(path: Path) -> str:
    """The newline that closes a file's last line is no part of the prompt."""
    return read_text(path).removesuffix("\n")


def command_for(experiment: Experiment, program: str = "llmlab generate") -> str:
    """A shell command that gives exactly this run."""
    values: dict[str, object] = {**experiment.sampler.changes(), "seed": experiment.seed}
    values["off"] = ",".join(head_names(experiment.off))
    values["ablate"] = "mean" if experiment.ablation.by_mean else ""
    values["force"] = ",".join(f"{step}:{token}" for step, token in experiment.forced)
    values["max_tokens"] = experiment.max_tokens or ""
    words = [f"{flag_of(field)} {value}" for field, value in values.items() if value != ""]
    words += ["--chat"] * experiment.chat + {None: [], True: ["--bos"], False: ["--no-bos"]}[experiment.bos]
    model, prompt = _shell_word(lasting_name(experiment.model.name)), _shell_word(experiment.prompt)
    if experiment.prompt == "-":  # alone, it would mean standard input
        return " ".join(["echo - |", program, model, "-", *words])
    if experiment.prompt.startswith("-"):
        return " ".join([program, *words, "--", model, prompt])
    return " ".join([program, model, prompt, *words])


def _shell_word(text: str) -> str:
    """Quoted so that it holds no raw control character, which a paste into a terminal would act on."""
    if text.isprintable():
        return shlex.quote(text)
    spelt = {"\n": "\\n", "\t": "\\t", "\\": "\\\\", "'": "\\'"}
    pieces = (spelt.get(c) or (c if c.isprintable() else "".join(f"\\x{b:02x}" for b in os.fsencode(c))) for c in text)
    return f"$'{''.join(pieces)}'"


def run_program(name: str, body: Callable[[], int | None]) -> int:
    """The exit status of an entry point. A user's mistake is one line on standard error and status 2."""
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")  # its plain downloads report progress and can be cancelled
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = body()
        sys.stdout.flush()
    except LabError as error:
        print(f"{name}: {visible(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again on exit
        return 141
    return status or 0
