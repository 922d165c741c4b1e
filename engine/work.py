"""Long computations are generators. Between two yields the caller may show progress, or walk away."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

Result = TypeVar("Result")
Progress = TypeVar("Progress")
Report = TypeVar("Report")
Work = Generator[float, None, Result]  # yields how far it is, from 0 to 1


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


def finish(work: Generator[Progress, None, Result], on_progress: Callable[[Progress], object] = id) -> Result:
    """Do all of the work now."""
    with closing(work):  # on Ctrl+C too, it may have something to clear away
        while True:
            try:
                on_progress(next(work))
            except StopIteration as done:
                result: Result = done.value
                return result
