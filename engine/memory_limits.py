"""How much memory this process may still take: the machine's, and its share under a ulimit, container or job."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

from .cgroups import own_cgroups

# For each version: the limit, what is in use, and the entry in memory.stat of the cache that would be given up.
CGROUP_FILES = (
    ("memory.max", "memory.current", "file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_cache"),
)


def available_memory() -> int:
    """Real memory, in bytes."""
    free: int = psutil.virtual_memory().available
    return max(0, min([free, *(room for group in own_cgroups("memory") for room in _room_in(group))]))


def available_address_space() -> float:
    """What ulimit -v and ulimit -d leave, in bytes."""
    if sys.platform != "linux":
        return float("inf")
    import resource

    used = psutil.Process().memory_info()
    limits = (
        (resource.getrlimit(resource.RLIMIT_AS)[0], used.vms),
        (resource.getrlimit(resource.RLIMIT_DATA)[0], used.data),
    )
    return min((max(0, most - now) for most, now in limits if most != resource.RLIM_INFINITY), default=float("inf"))


def memory_to_spare() -> float:
    """For new arrays. The system counts mapped weights as free, but the model needs them for each token."""
    used = psutil.Process().memory_info()
    return max(0, min(available_memory() - getattr(used, "shared", 0), available_address_space()))


def _room_in(group: Path) -> list[int]:
    rooms = []
    for limit_file, usage_file, cache_entry in CGROUP_FILES:
        with suppress(OSError, ValueError):  # the other version's file, or a limit of "max"
            limit = int((group / limit_file).read_text())
            used = psutil.Process().memory_info().rss
            with suppress(OSError):
                figures = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
                used = int((group / usage_file).read_text()) - int(figures.get(cache_entry, 0))
            rooms.append(limit - used)
    return rooms
