"""`llmlab pack`."""

import os
from argparse import Namespace

from ...engine.errors import LabError
from ..lessons.bundle import lesson_file
from ..lessons.bundle import pack as write_bundle
from ..lessons.format import read_lesson
from ..text import visible
from .output import print_json


def pack(args: Namespace) -> None:
    out = args.out if args.out.suffix.lower() == ".zip" else args.out.with_name(f"{args.out.name}.zip")
    if os.path.lexists(out):
        raise LabError(f"{out} exists. Remove it, or choose another name.")
    file = lesson_file(args.lesson)
    lesson = read_lesson(file)
    models = write_bundle(file, out)
    if args.json:
        print_json({"out": str(out), "title": lesson.title, "models": list(models)})
        return
    print(visible(f"Packed '{lesson.title}'. Open it with: llmlab-tui --lesson {out}"))
    if any(step.claims for step in lesson.steps):
        print("Its claims are checked only while it is taken, so take it once yourself.")
    if models:
        print(visible(f"It holds {', '.join(models)}. A model that was trained here includes the text that it learnt."))
