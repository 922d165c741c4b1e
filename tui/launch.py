"""`llmlab-tui`: read the arguments, open the model, and start the app."""

import gc
import locale
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from ..engine.errors import LabError
from ..engine.generation.experiment import Experiment
from ..engine.generation.resolving import FRAMING_FIELDS, NO_CONVERSATION
from ..engine.models.addresses import resolve
from ..engine.sampling.settings import Sampler
from .commands.experiments import open_model
from .drawing.inks import THEMES
from .flags import THREADS, add_model_flags, add_sampler_flags, fields_from, sampler_from
from .parsing import Once, Parser, add_knob, add_version
from .program import run_program
from .state import saved
from .state.inquiry import Inquiry
from .state.session import OPENING_SAMPLER, opening_experiment
from .state.workbench import Opening
from .wording import remarks_on

EXAMPLES = """examples:
  llmlab-tui
  llmlab-tui tiny --prompt "what is a token" --off L1H0
  llmlab-tui gpt2 --preset chat
  llmlab-tui --lesson 2
  llmlab-tui --resume"""


def build_parser() -> Parser:
    parser = Parser(prog="llmlab-tui", description="A laboratory for language models in the terminal.", epilog=EXAMPLES)
    add_version(parser)
    parser.add_argument("model", metavar="MODEL", nargs="?", help="see llmlab models (default: tiny)")
    parser.add_argument("--prompt", action=Once, metavar="TEXT", help="- reads it from standard input")
    parser.add_argument("--beside", action=Once, metavar="MODEL", help="a second model to compare with the first")
    parser.add_argument("--resume", action="store_true", help="return to the last experiment")
    parser.add_argument(
        "--lesson", action=Once, metavar="FILE", help="a lesson's file, folder or zip, or a number from 0"
    )
    parser.add_argument("--theme", choices=THEMES, help="default: dark")
    parser.add_argument("--ascii", action="store_true", help="draw with ASCII only, as in an ASCII locale")
    add_knob(parser, THREADS)
    add_model_flags(parser, writes=True)
    add_sampler_flags(parser)
    return parser


def opening_from(args: Namespace) -> Opening:
    remarks: list[str] = []
    fields = fields_from(args, remarks.append)
    lesson = None
    if args.model and args.model.lower().endswith(".zip") and args.lesson is None:  # no model comes as one
        args.lesson, args.model = args.model, None
    if args.lesson is not None:
        from .lessons.format import find_lesson

        lesson = find_lesson(args.lesson)
    if args.resume and args.model:
        raise LabError("--resume reopens the model that it saved. Leave out one of the two.")
    if args.resume:
        try:
            if not (files := saved.session_files()):
                raise LabError("No session has been saved yet.")
            stored, view = saved.read(files[0])
            experiment = stored.rebuild(open_model(stored.address, args.encoding))
        except LabError as error:
            remarks.append(f"Could not resume. {error}")
        else:
            experiment = _changed_by_flags(experiment, args, fields)
            notice = " ".join(remarks + remarks_on(experiment.model, stored.fingerprint))
            # With another prompt it is another session, and the old one stays.
            file = None if "prompt" in fields or lesson else files[0]
            return Opening(experiment, view, notice, lesson, False, file, _with_beside(stored.inquiry, args))
    # Sampler flags mean the same here as in the commands: whatever is not given is neutral.
    flagged = args.preset or any(getattr(args, name) is not None for name in vars(OPENING_SAMPLER))
    sampler = sampler_from(args, Sampler()) if flagged else OPENING_SAMPLER
    experiment = opening_experiment(open_model(args.model or "tiny", args.encoding), sampler=sampler, **fields)
    notice = " ".join(remarks + remarks_on(experiment.model, args.fingerprint))
    is_usual = not (args.model or args.beside or fields or flagged)
    return Opening(experiment, {}, notice, lesson, is_usual, inquiry=_with_beside(Inquiry(), args))


def _changed_by_flags(resumed: Experiment, args: Namespace, fields: dict[str, Any]) -> Experiment:
    """Forced tokens go with the text that they belonged to, and a conversation with its template."""
    if fields.keys() & {"prompt", *FRAMING_FIELDS}:
        fields = {"forced": ()} | fields
    if "messages" in fields or fields.get("chat") is False:
        fields = NO_CONVERSATION | fields
    return resumed.having(sampler=sampler_from(args, resumed.sampler), **fields)


def _with_beside(inquiry: Inquiry, args: Namespace) -> Inquiry:
    return inquiry.having(beside=str(resolve(args.beside))) if args.beside else inquiry


def _needs_ascii() -> bool:
    """With no locale at all, Python and most terminals assume UTF-8. One that is set is believed."""
    return "utf" not in locale.getencoding().lower() and sys.platform != "win32"


def attach_terminal(prompt_was_piped: bool) -> None:
    if prompt_was_piped and sys.stderr.isatty() and not sys.stdin.isatty():
        os.dup2(os.open("CONIN$", os.O_RDWR) if sys.platform == "win32" else os.open(os.ttyname(2), os.O_RDONLY), 0)
    if not (os.isatty(0) and sys.stdout.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        raise LabError("The app needs a terminal. Over SSH use ssh -t; without a screen use the llmlab command.")


def main(words: Sequence[str] | None = None) -> int:
    def body() -> int | None:
        args = build_parser().parse(words)
        gc.disable()  # start-up makes little garbage, and looking for it takes a tenth of the time
        opening = opening_from(args)
        opening.experiment.check_edits_can_act()
        attach_terminal(args.prompt == "-")
        from .app import LabApp

        app = LabApp(opening, args.theme, args.ascii or _needs_ascii())
        del opening
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(0.001)  # the compute thread then hands over to a key within a millisecond
        app.run()
        return app.return_code

    return run_program("llmlab-tui", body)
