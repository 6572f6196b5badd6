"""How much memory this process may still take."""

from pathlib import Path

import psutil

CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")  # how containers and clusters cap a job


def free_bytes() -> int:
    process, free = psutil.Process(), psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, cap - process.memory_info().vms)
    if CGROUP_LIMIT.is_file() and (text := CGROUP_LIMIT.read_text().strip()).isdecimal():
        free = min(free, int(text) - process.memory_info().rss)
    return free
