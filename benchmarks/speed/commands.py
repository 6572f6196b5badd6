"""The seconds and peak memory of whole runs, each in a new process."""

import statistics
import subprocess
import sys
from collections.abc import Iterator

from revealgym.benchmarks.speed.machine import empty_cache, gigabytes
from revealgym.benchmarks.speed.records import CommandResult
from revealgym.benchmarks.speed.trials import SpeedTest

START = "import gymnasium; gymnasium.make({!r}).reset(seed=0)"
OUR_START = ["-c", START.format("revealgym:PixelReveal-v0")]
# A child's peak memory starts at its parent's, so a small parent stands in between.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def process_tests() -> Iterator[SpeedTest]:
    def rate(arguments: list[str]) -> float:
        return 60 / _run(arguments)[0]

    cartpole = ["-c", START.format("CartPole-v1")]
    yield SpeedTest(
        "new process to the first observation, warm", "the same for CartPole-v1", "runs/min",
        lambda: rate(OUR_START), lambda: rate(cartpole),
    )  # fmt: skip
    yield SpeedTest(
        "revealgym --help", "CartPole-v1's start", "runs/min",
        lambda: rate(["-m", "revealgym", "--help"]), lambda: rate(cartpole),
    )  # fmt: skip


def time_commands(repeats: int, effort: float, device: str, scale: bool) -> list[CommandResult]:
    with empty_cache() as folder:
        benchmark = _benchmark(folder, effort, device)
        runs = [
            timed("benchmark, empty cache", benchmark),
            timed("benchmark, second run", benchmark, repeats),
        ]
        _run(OUR_START)
        runs.append(timed("new process to the first observation, warm", OUR_START, repeats))
    with empty_cache() as folder:
        patches = [*_benchmark(folder, effort, device), "--env", "PatchReveal-v0"]
        runs.append(timed("benchmark of PatchReveal-v0, empty cache", patches))
    for kind, count, what in (
        ("images", 10_000, "evaluate {:,} images, empty cache"),
        ("images", 100_000, "evaluate {:,} images, empty cache"),
        ("series", 2_000, "fit and evaluate {:,} series of length 500"),
        ("series", 20_000, "fit and evaluate {:,} series of length 500"),
    ) if scale else ():  # fmt: skip
        with empty_cache():
            script = ["-m", "revealgym.benchmarks.speed.scale", kind]
            runs.append(
                timed(what.format(count), [*script, str(max(int(effort * count), 20)), device])
            )
    return runs


def timed(what: str, arguments: list[str], repeats: int = 1) -> CommandResult:
    """The medians of some runs of Python with these arguments."""
    seconds, peaks = zip(*(_run(arguments) for _ in range(repeats)), strict=True)
    return CommandResult(what, statistics.median(seconds), statistics.median(peaks))


def _benchmark(out: str, effort: float, device: str) -> list[str]:
    limit = str(max(int(effort * 10_000), 20))
    return ["-m", "revealgym", "benchmark", "--out", out, "--device", device, "--limit", limit]


def _run(arguments: list[str]) -> tuple[float, float]:
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *arguments]
    seconds, peak = subprocess.check_output(command).split()
    return float(seconds), gigabytes(int(peak))
