"""Two checks of the policies for tables: their regret under unequal costs, and their time.

Run it on an idle machine. It writes benchmarks/results/table-checks.json.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from revealgym._support.files import write_atomically
from revealgym.benchmarks import regret
from revealgym.classifiers import load_classifier
from revealgym.data import diagnosis, from_table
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


def main() -> None:
    seconds_of_fit(*table(2, rows=200))  # imports torch
    numbers, labels = table(20, rows=10_000)
    categories = (numbers.rank(method="first") * 499 / len(numbers)).astype(int)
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
        },
    }
    write_atomically(RESULTS, json.dumps(found, indent=1) + "\n")
    print(found)


if __name__ == "__main__":
    main()
