"""Two facts about the machine that decide whether NumPy runs at its full speed."""

from contextlib import AbstractContextManager

import numpy as np


def keep_freed_memory() -> None:
    """Make glibc reuse the memory of temporary arrays, instead of returning it and faulting it in again.

    It raises its thresholds to the size of the largest block freed so far (up to 32 MB), so freeing one
    untouched block is enough. That nearly halves a training step. Other allocators do not mind.
    """
    np.empty(31 * 2**20, np.uint8)


def one_thread() -> AbstractContextManager[object]:
    """Small matrices gain nothing from more threads, and their sums then do not depend on the core count."""
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit
