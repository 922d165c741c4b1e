"""Long computations are generators. Between two yields the caller may show progress, or walk away."""

import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import closing
from threading import Thread
from typing import TypeVar

Result = TypeVar("Result")
Progress = TypeVar("Progress")
Report = TypeVar("Report")
Work = Generator[float, None, Result]  # yields how far it is, from 0 to 1
POLL_SECONDS = 0.05


def ignore(*_: object) -> None:
    """For a caller who does not want to be told."""


class Status(float):
    """Progress that comes with a word on what takes so long."""

    text: str

    def __new__(cls, fraction: float, text: str) -> "Status":
        status = super().__new__(cls, fraction)
        status.text = text
        return status


def reporting(
    work: Generator[Progress, None, Result], report: Callable[[Progress], Report]
) -> Generator[Report, None, Result]:
    """The same work, yielding what `report` makes of its progress."""
    while True:
        try:
            progress = next(work)
        except StopIteration as done:
            result: Result = done.value
            return result
        yield report(progress)


def part_of(work: Work[Result], index: int, parts: int) -> Work[Result]:
    """The same work, with its progress counted as one of several equal parts."""
    return reporting(work, lambda progress: (index + progress) / parts)


def at_once(function: Callable[[], Result]) -> Work[Result]:
    """A plain call, put off until its work is first asked for."""
    yield 0
    return function()


def in_background(function: Callable[[], Result]) -> Future[Result]:
    """For a call that cannot yield. An executor's thread would keep the process alive until it returned."""
    result: Future[Result] = Future()

    def run() -> None:
        try:
            result.set_result(function())
        except BaseException as error:
            result.set_exception(error)

    Thread(target=run, daemon=True).start()
    return result


def waiting_for(result: Future[Result]) -> Iterator[None]:
    while not wait([result], POLL_SECONDS).done:
        yield


def finish(work: Generator[Progress, None, Result], on_progress: Callable[[Progress], object] = ignore) -> Result:
    """Do all of the work now."""
    with closing(work):  # on Ctrl+C too, it may have something to clear away
        while True:
            try:
                on_progress(next(work))
            except StopIteration as done:
                result: Result = done.value
                return result


class TimeLeft:
    """An estimate from the pace so far. It is counted from the first progress, since setting up says little of it."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None  # a time, and the progress then

    def seconds(self, progress: float, after: float) -> float | None:
        """None until the work has been watched for `after` seconds."""
        if not progress:
            return None
        self._first = self._first or (time.monotonic(), progress)
        spent = time.monotonic() - self._first[0]
        gained = progress - self._first[1]
        return spent * (1 - progress) / gained if spent > after and gained > 0 else None
