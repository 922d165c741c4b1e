"""`llmlab train`."""

import shlex
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from ...engine.errors import LabError
from ...engine.models.corpus import Corpus
from ...engine.training.planning import plan
from ...engine.training.reading.files import read_corpus
from ...engine.training.storage import check_free
from ...engine.training.trainer import Trainer
from ..text import visible
from ..wording import exam_result, plan_summary
from .output import print_json, status_line


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """Signals are noted and not obeyed at once, so that training can stop between two steps."""
    received: list[int] = []
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]  # as under nohup
    before = {number: signal.signal(number, lambda caught, _: received.append(caught)) for number in heeded}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def train(args: Namespace) -> int | None:
    trainer = _resumed(args) if args.resume else _started(args)
    if trainer is None:
        return None
    history = trainer.history
    with stop_requests() as stops, status_line() as line:
        for step in trainer.run():
            line.show(
                f"step {step}, {exam_result(history.exams[-1], history)}", step / history.last_step(trainer.recipe)
            )
            if stops:
                trainer.save()
                break
    folder, exam = visible(shlex.quote(str(args.out))), history.exams[-1]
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
    reading = read_corpus(args.file, args.text)
    corpus = reading.corpus
    recipe = plan(corpus, args.size, args.steps, 1 if args.seed is None else args.seed, args.learning_rate)
    if args.json and args.dry_run:
        print_json({"pairs": corpus.pairs, "characters": corpus.characters, "notes": reading.notes, **asdict(recipe)})
    elif args.json:
        sys.stderr.writelines(f"{visible(note)}\n" for note in reading.notes)
    else:
        preview = _preview(corpus, len(corpus.pairs) if args.dry_run else 2)
        print(*map(visible, (reading.summary, *reading.notes, *preview, plan_summary(recipe, corpus))), sep="\n")
    return None if args.dry_run else Trainer(args.out, recipe, corpus)


def _preview(corpus: Corpus, count: int) -> list[str]:
    return [f"  {pair.question}? -> {pair.answer}" for pair in corpus.pairs[:count]] or [f"  {corpus.text[:70]}"]


def _resumed(args: Namespace) -> Trainer:
    if args.dry_run:
        raise LabError("--dry-run is for a new training. llmlab info describes a folder.")
    trainer = Trainer.resume(args.out)
    corpus, recipe = trainer.corpus, trainer.recipe
    if args.file and read_corpus(args.file, as_text=not corpus.pairs).corpus != corpus:
        raise LabError(f"{args.out} was started on other data than {args.file}. Leave the file out, or start anew.")
    asked = {"seed": args.seed, "steps": args.steps, "learning_rate": args.learning_rate}
    asked["width"] = plan(corpus, args.size).width if args.size else None
    for field, value in asked.items():
        if value is not None and value != getattr(recipe, field):
            raise LabError(f"{args.out} was started with {field} {getattr(recipe, field)}; resuming cannot change it.")
    return trainer
