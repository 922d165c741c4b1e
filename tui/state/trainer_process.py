"""The trainer in a process of its own, so that it cannot hold up the keys.

It reports on standard output, a line of JSON at a time. When its standard input closes, because the user
paused or because the app is gone, it saves and ends.
"""

import json
import os
import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path

from ...engine.errors import explain
from ...engine.training.history import Exam
from ...engine.training.trainer import Trainer
from ...engine.work import Work, finish

REPORT_SECONDS = 0.1
EXAM_SHARE = 0.1  # of the time may go into exams between the checkpoints


def report(**fields: object) -> None:
    try:
        print(json.dumps(fields), flush=True)
    except BrokenPipeError:
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115  (nobody listens, but the saving must go on)


def _unless_stopped(exam: Work[Exam], stop: threading.Event) -> Exam | None:
    def check(_: float) -> None:
        if stop.is_set():
            raise InterruptedError

    try:
        return finish(exam, check)
    except InterruptedError:
        return None


def train(folder: Path, stop: threading.Event) -> None:
    trainer = Trainer.resume(folder)
    history, losses, exams = trainer.history, 0, 0
    report_due = exam_due = 0.0
    for _ in trainer.run():
        now = time.monotonic()
        stopping = stop.is_set()
        if stopping:
            trainer.save()
        if now >= report_due or history.finished or stopping:
            report_due, latest = now + REPORT_SECONDS, None
            if history.finished:
                latest = history.exams[-1]
            elif now >= exam_due:
                latest = _unless_stopped(trainer.examining(), stop)
                exam_due = now + (time.monotonic() - now) / EXAM_SHARE
            fresh = [asdict(exam) for exam in history.exams[exams:]]
            report(
                since=[losses, exams],
                losses=history.losses[losses:],
                exams=fresh,
                latest=latest and asdict(latest),
                finished=history.finished,
            )
            losses, exams = len(history.losses), len(history.exams)
        if stopping:
            return


def main() -> None:
    stop = threading.Event()

    def watch_input() -> None:
        os.read(0, 1)
        stop.set()

    threading.Thread(target=watch_input, daemon=True).start()
    try:
        train(Path(sys.argv[1]), stop)
    except Exception as error:
        report(error=explain(error) or f"The trainer failed: {error!r}")


if __name__ == "__main__":
    main()
