"""The seconds and peak memory of whole runs, each in a new process."""

import os
import statistics
import subprocess
import sys
import time

from revealgym.benchmarks.speed.machine import empty_cache, gigabytes
from revealgym.benchmarks.speed.records import CommandResult


def time_commands(repeats: int, effort: float, device: str, scale: bool) -> list[CommandResult]:
    with empty_cache() as folder:
        flags = ["--out", folder, "--device", device, "--limit", str(max(int(effort * 10_000), 20))]
        benchmark = ["-m", "revealgym", "benchmark", *flags]
        runs = [
            timed("benchmark, empty cache", benchmark),
            timed("benchmark, second run", benchmark, repeats),
        ]
    with empty_cache() as folder:
        patches = [*benchmark, "--out", folder, "--env", "PatchReveal-v0"]
        runs.append(timed("benchmark of PatchReveal-v0, empty cache", patches))
    for count in (10_000, 100_000) if scale else ():
        with empty_cache():
            script = ["-m", "revealgym.benchmarks.speed.scale", str(max(int(effort * count), 20))]
            runs.append(timed(f"evaluate {count:,} images, empty cache", [*script, device]))
    return runs


def timed(what: str, arguments: list[str], repeats: int = 1) -> CommandResult:
    """The medians of some runs of Python with these arguments."""
    seconds, peaks = zip(*(_run(arguments) for _ in range(repeats)), strict=True)
    return CommandResult(what, statistics.median(seconds), statistics.median(peaks))


def _run(arguments: list[str]) -> tuple[float, float]:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - started, gigabytes(usage.ru_maxrss)
