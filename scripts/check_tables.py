"""Checks on tables: the regret under unequal costs, and the time to load, fit and benchmark.

Run it on an idle machine. It writes benchmarks/results/table-checks.json.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from revealgym._support.files import write_atomically
from revealgym.benchmarks import regret
from revealgym.benchmarks.speed.commands import timed
from revealgym.classifiers import load_classifier
from revealgym.data import diagnosis, from_table, load_dataset
from revealgym.game import make_game
from revealgym.policies import fit_best_order, solve
from revealgym.rewards import Cost

RESULTS = Path(__file__).parent.parent / "benchmarks" / "results" / "table-checks.json"
TASKS = range(10)


def regret_when_misses_cost_eight(classes: int) -> float:
    """The mean regret of best-order, as a share of the optimal cost."""
    shares = []
    for seed in TASKS:
        task = diagnosis(seed, classes=classes)
        game = make_game("TableReveal-v0", dataset=task, reward=Cost(errors={"disease1": 8}))
        shares.append(regret(fit_best_order(game), game) / -solve(game).value)
    return float(np.mean(shares))


def table(columns: int, classes: int = 2, rows: int = 2000) -> tuple[pd.DataFrame, np.ndarray]:
    random = np.random.default_rng(0)
    labels = np.arange(rows) % classes
    values = random.normal(size=(classes, columns))[labels] + random.normal(size=(rows, columns))
    return pd.DataFrame(values.round(3)).add_prefix("x"), labels


def seconds_of_benchmark(classes: int, *flags: str) -> float:
    frame, labels = table(10, classes, max(2000, 20 * classes))
    with tempfile.TemporaryDirectory() as folder:
        frame.assign(label=labels).to_csv(Path(folder, "a.csv"), index=False)
        command = "-m revealgym benchmark --env TableReveal-v0 --dataset a.csv"
        started = time.perf_counter()
        arguments = [sys.executable, *command.split(), *flags]
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - started


def seconds_of_fit(frame: pd.DataFrame, labels: np.ndarray) -> float:
    data = from_table(frame, labels, categories=list(frame.select_dtypes("integer")))
    started = time.perf_counter()
    load_classifier("set", data)
    return time.perf_counter() - started


def seconds_of_loading(what: str, frame: pd.DataFrame) -> dict[str, float]:
    """The least of three runs each, taken in turn."""

    def with_pandas(path: Path) -> None:
        rows = pd.read_csv(path)
        from_table(rows.drop(columns="label"), rows["label"])

    ways = {"ours": partial(load_dataset, kind="table"), "pandas": with_pandas}
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        frame.assign(label=np.arange(len(frame)) % 2).to_csv(path, index=False)
        for name in [*ways] * 3:
            seconds[name].append(timeit.timeit(partial(ways[name], path), number=1))
    ours, theirs = map(min, seconds.values())
    return {f"Loading {what}": ours, f"The same by pandas and from_table ({what})": theirs}


def seconds_of_a_long_table() -> dict[str, float]:
    rows = np.arange(5_000_000)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(len(rows), 3)).round(4))
    frame = frame.add_prefix("x").assign(run=rows // 500, t=rows % 500, label=rows // 500 % 2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        frame.to_csv(path, index=False)
        call = f"load_dataset({str(path)!r}, kind='series', id='run', time='t')"
        run = timed("", ["-c", f"from revealgym.data import load_dataset; {call}"])
    return {f"Loading a long table of 5 million rows, in {run.peak_gb:.1f} GB": run.seconds}


def main() -> None:
    os.environ["REVEALGYM_CACHE"] = "off"  # or else a fit would be loaded
    seconds_of_fit(*table(2, rows=200))  # imports torch
    numbers, labels = table(20, rows=10_000)
    categories = (numbers.rank(method="first") * 499 / len(numbers)).astype(int)
    words = np.random.default_rng(0).choice(["north", "south", "east", "west"], (20_000, 200))
    found = {
        "regret": {classes: regret_when_misses_cost_eight(classes) for classes in (2, 4)},
        "seconds": {
            "The default benchmark, 2,000 rows × 10 columns": seconds_of_benchmark(2),
            "The same with only best-order and tree": seconds_of_benchmark(
                2, "--policies", "best-order", "tree"
            ),
            "The default benchmark, 6,000 rows in 300 classes": seconds_of_benchmark(300),
            "Fitting set, 10,000 rows × 20 numbers": seconds_of_fit(numbers, labels),
            "Fitting set, 20 columns of 500 categories": seconds_of_fit(categories, labels),
            **seconds_of_loading("200,000 rows × 50 numbers", table(50, rows=200_000)[0]),
            **seconds_of_loading("20,000 rows × 200 words", pd.DataFrame(words).add_prefix("x")),
            **seconds_of_a_long_table(),
        },
    }
    write_atomically(RESULTS, json.dumps(found, indent=1) + "\n")
    print(found)


if __name__ == "__main__":
    main()
