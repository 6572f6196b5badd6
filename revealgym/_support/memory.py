"""How much memory this process may still take."""

from collections.abc import Iterator
from pathlib import Path

import psutil

# Containers and Slurm cap a job through control groups, which may be nested.
OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


def free_bytes() -> int:
    process = psutil.Process()
    free = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, cap - process.memory_info().vms)
    for path in _limit_files():
        if path.is_file() and (text := path.read_text().strip()).isdecimal():
            free = min(free, int(text) - process.memory_info().rss)
    return free


def _limit_files() -> Iterator[Path]:
    """Those of this process's group and of every group above it, in versions 2 and 1."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.is_file() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for each in (group, *group.parents):
            if not controllers:
                yield CGROUP_ROOT / each / "memory.max"
            elif "memory" in controllers.split(","):
                yield CGROUP_ROOT / "memory" / each / "memory.limit_in_bytes"
