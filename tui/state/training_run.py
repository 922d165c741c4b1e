"""The app's end of a training run: starting the worker, and keeping up with what it reports."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ...engine.models.folder import read_description
from ...engine.training.history import Exam, read_history
from .frontend import Frontend


class TrainingRun:
    """A model folder's history, which grows while its worker runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.recipe, self.corpus = read_description(folder)
        self.history = read_history(folder)
        self.latest = self.history.exams[-1]
        self.error = ""
        self._process: subprocess.Popen[str] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None

    def start(self, frontend: Frontend, on_end: Callable[[], object]) -> None:
        self.error = ""
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.trainer_process", str(self.folder.absolute())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,  # a hang-up must not kill it before it has saved
        )

        def ended(status: int) -> None:
            self._process = None
            if status and not self.error:
                self.error = f"The trainer was stopped (status {status}). Its last checkpoint is whole."
            on_end()

        def listen() -> None:
            with process:
                for line in process.stdout or ():
                    with suppress(ValueError):  # a kill can cut the last line short
                        frontend.post(partial(self._take, json.loads(line)))
            frontend.post(partial(ended, process.returncode))

        threading.Thread(target=listen, daemon=True).start()

    def _take(self, report: dict[str, Any]) -> None:
        self.error = report.get("error", "")
        if not self.error:
            losses, exams = report["since"]
            self.history.losses[losses:] = report["losses"]
            self.history.exams[exams:] = [Exam(**exam) for exam in report["exams"]]
            self.history.finished = report["finished"]
            self.latest = Exam(**report["latest"]) if report["latest"] else self.latest

    def pause(self, wait: float = 0) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(wait)
