"""Reading a command line with argparse, so that a mistake is one line that names its cause."""

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from ..engine.cores import set_threads
from ..engine.errors import LabError
from ..engine.sampling.settings import Knob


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
        args, rest = self.parse_known_args(joined)
        lacks_prompt = hasattr(args, "command") and getattr(args, "prompt", "") is None
        if lacks_prompt and rest and not rest[0].startswith("-"):
            args.prompt = rest.pop(0)  # before Python 3.12, argparse misses a prompt that comes after a flag
        if rest:
            self.error(f"unrecognized arguments: {' '.join(rest)}")
        set_threads(getattr(args, "threads", None))
        return args


class Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"llmlab {version('llmlab-tui')}")
        parser.exit()


class Once(argparse.Action):
    """For a flag that names a thing. A later setting overrides an earlier one, but a second thing would be lost."""

    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, value: Any, *_: Any) -> None:
        if getattr(args, self.dest) not in (None, value):
            raise argparse.ArgumentError(self, "it is given twice, and takes one value")
        setattr(args, self.dest, value)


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
