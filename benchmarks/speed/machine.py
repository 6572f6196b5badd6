"""The machine that a measurement runs on: its cache, its memory and its name."""

import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import torch


@contextmanager
def empty_cache() -> Iterator[str]:
    before = os.environ.get("REVEALGYM_CACHE")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["REVEALGYM_CACHE"] = folder
        try:
            yield folder
        finally:
            del os.environ["REVEALGYM_CACHE"]
            os.environ.update({} if before is None else {"REVEALGYM_CACHE": before})


def peak_gb() -> float:
    import resource

    return gigabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def gigabytes(maxrss: int) -> float:
    return maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def hardware(device: str) -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    parts = [f"{names[0] if names else platform.processor()}, {torch.get_num_threads()} threads"]
    parts += [torch.cuda.get_device_name(device)] if device != "cpu" else []
    parts += [f"{platform.system()}, Python {platform.python_version()}"]
    return "; ".join(
        [*parts, ", ".join(f"{p} {version(p)}" for p in ("torch", "numpy", "gymnasium"))]
    )
