"""Linux's control groups, where a container, a Slurm job or a systemd unit has its limits."""

from contextlib import suppress
from pathlib import Path

MEMBERSHIP = Path("/proc/self/cgroup")
ROOT = Path("/sys/fs/cgroup")


def own_cgroups(controller: str) -> list[Path]:
    """The folders of this process's group and of all above it, in version 1 or 2. Each may hold a limit."""
    folders = []
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)  # version 2 names no controller
            if not controllers or controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                folders += [ROOT / controllers / level for level in (group, *group.parents)]
    return folders
