"""How many threads to compute on: no more than there are cores to spare, under any quota."""

import math
import os
import time
from contextlib import suppress

from .cgroups import own_cgroups
from .errors import LabError

MAX_THREADS = 256
USUAL_THREADS = 16  # at most: by then the memory is the limit
asked_threads: int | None = None


def set_threads(count: int | None) -> None:
    """Compute on exactly so many threads. None goes back to as many as there are cores to spare."""
    global asked_threads
    if count is not None and not (isinstance(count, int) and 1 <= count <= MAX_THREADS):
        raise LabError(f"threads must be a whole number from 1 to {MAX_THREADS}, not {count}.")
    asked_threads = count


def cpu_quota() -> float:
    """In cores, as a container or a job sets it."""
    quotas = [math.inf]
    for group in own_cgroups("cpu"):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # the other version's file, or a quota of "max"
                allowed, period = map(int, " ".join((group / file).read_text() for file in files).split())
                quotas += [allowed / period] if allowed > 0 else []
    return min(quotas)


def _own_cores() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


class FreeCores:
    def __init__(self) -> None:
        self._last = self._sample()
        self._ceiling = min(USUAL_THREADS, cpu_quota())

    def count(self) -> int:
        """The cores that other programs have left alone since the last call, and at least one."""
        then, used_then = self._last
        now, used_now = self._sample()
        if now - then > 0.05:  # the system counts in hundredths of a second
            self._last = now, used_now
        taken = max(0, used_now - used_then) / max(now - then, 0.05)
        return asked_threads or max(1, int(min(round(len(_own_cores()) - taken), self._ceiling)))

    @staticmethod
    def _sample() -> tuple[float, float]:
        """The time, and the seconds that other programs have had of our cores."""
        import psutil

        cores = _own_cores()
        times = [each for core, each in enumerate(psutil.cpu_times(percpu=True)) if core in cores]
        busy = sum(each.user + each.system + getattr(each, "nice", 0) for each in times)
        return time.monotonic(), busy - time.process_time()
