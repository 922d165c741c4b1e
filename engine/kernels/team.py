"""The helper threads, and how many of them may work."""

import threading
import time
from functools import cache

import numpy as np
from numba import types

from .. import cores
from ..arrays import Ints
from .compiling import BOARD, kernel
from .sharing import BOARD_SIZE, THREADS, help_out

REVIEW_SECONDS = 0.1


class Team:
    def __init__(self) -> None:
        self._board = np.zeros(BOARD_SIZE, np.int64)
        self._help_out = kernel(help_out, BOARD, types.int64)
        self._cores = cores.FreeCores()
        self._review_due = 0.0
        self._asked = cores.asked_threads
        self._alarms: list[threading.Semaphore] = []  # one for each helper
        self._asleep: set[int] = set()
        self._threads = 1
        self._lock = threading.Lock()

    def board(self) -> Ints:
        """The board to post a job on, with the helpers on their way to it."""
        if time.monotonic() > self._review_due or self._asleep or self._asked != cores.asked_threads:
            with self._lock:
                self._review()
                self._wake()
        return self._board

    def _review(self) -> None:
        if time.monotonic() > self._review_due or self._asked != cores.asked_threads:
            self._asked = cores.asked_threads
            self._review_due = time.monotonic() + REVIEW_SECONDS
            self._board[THREADS] = self._threads = self._cores.count()
        while len(self._alarms) < self._threads - 1:
            self._alarms.append(threading.Semaphore(0))
            threading.Thread(target=self._serve, args=[len(self._alarms)], name="llmlab-helper", daemon=True).start()

    def _wake(self) -> None:
        for number in [number for number in self._asleep if number < self._threads]:
            self._asleep.remove(number)
            self._alarms[number - 1].release()

    def _serve(self, number: int) -> None:
        while True:
            self._help_out(self._board, number)
            with self._lock:
                self._asleep.add(number)
            self._alarms[number - 1].acquire()


@cache
def team() -> Team:
    """One serves all models."""
    return Team()
