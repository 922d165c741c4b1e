"""`llmlab train`."""

import shlex
import sys
from argparse import Namespace
from dataclasses import asdict

from ...engine.errors import LabError
from ...engine.files import mode_like
from ...engine.models.addresses import name_for
from ...engine.models.corpus import Corpus
from ...engine.training.planning import plan
from ...engine.training.reading.files import read_corpus
from ...engine.training.storage import check_free
from ...engine.training.trainer import Trainer
from ..program import handling_signals
from ..text import visible
from ..wording import exam_result, plan_summary
from .output import print_json, status_line


def train(args: Namespace) -> int | None:
    trainer = _resumed(args) if args.resume else _started(args)
    if trainer is None:
        return None
    history = trainer.history
    stops: list[int] = []  # signals are noted and not obeyed at once, so that training stops between two steps
    with handling_signals(("SIGINT", "SIGTERM", "SIGHUP"), stops.append), status_line() as line:
        for step in trainer.run():
            line.show(
                f"step {step}, {exam_result(history.exams[-1], history)}", step / history.last_step(trainer.recipe)
            )
            if stops:
                trainer.save()
                break
    folder = visible(shlex.quote(name_for(args.out)))
    exam = history.exams[-1]
    if not history.finished:
        print(
            f"Stopped at step {trainer.state.step}. Go on with: llmlab train --out {folder} --resume", file=sys.stderr
        )
        return 128 + stops[0]
    if args.json:
        result = {"questions": history.questions, "correct": exam.correct, "loss": exam.loss, "steps": exam.step}
        print_json(result | {"held_out": exam.held_out, "baseline": history.baseline, "out": str(args.out)})
    else:
        print(f"After {exam.step:,} steps: {exam_result(exam, history)}.\nOpen it with: llmlab-tui {folder}")
    return None


def _started(args: Namespace) -> Trainer | None:
    if args.file is None:
        raise LabError("Name the file to learn from. See llmlab train --help")
    check_free(args.out)
    reading = read_corpus(args.file, args.text, args.encoding)
    corpus = reading.corpus
    recipe = plan(corpus, args.size, args.steps, 1 if args.seed is None else args.seed, args.learning_rate)
    if args.json and args.dry_run:
        print_json({"pairs": corpus.pairs, "characters": corpus.characters, "notes": reading.notes, **asdict(recipe)})
    elif args.json:
        sys.stderr.writelines(f"{visible(note)}\n" for note in reading.notes)
    else:
        preview = _preview(corpus, len(corpus.pairs) if args.dry_run else 3)
        print(*map(visible, (reading.summary, *reading.notes, *preview, plan_summary(recipe, corpus))), sep="\n")
    return None if args.dry_run else Trainer.start(args.out, recipe, corpus, mode_like(args.file))


def _preview(corpus: Corpus, count: int) -> list[str]:
    return [f"  {pair.question}? -> {pair.answer}" for pair in corpus.pairs[:count]] or [f"  {corpus.text[:70]}"]


def _resumed(args: Namespace) -> Trainer:
    if args.dry_run:
        raise LabError("--dry-run is for a new training. llmlab info describes a folder.")
    trainer = Trainer.resume(args.out)
    corpus, recipe = trainer.corpus, trainer.recipe
    if args.file and read_corpus(args.file, not corpus.pairs, args.encoding).corpus != corpus:
        raise LabError(f"{args.out} was started on other data than {args.file}. Leave the file out, or start anew.")
    asked = {"seed": args.seed, "steps": args.steps, "learning_rate": args.learning_rate}
    asked["width"] = plan(corpus, args.size).width if args.size else None
    for field, value in asked.items():
        if value is not None and value != getattr(recipe, field):
            raise LabError(f"{args.out} was started with {field} {getattr(recipe, field)}; resuming cannot change it.")
    return trainer
