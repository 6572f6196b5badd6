"""Every policy on thyroid, spam and CUBE-NM: race_tables.py THYROID_FOLDER SPAM_FILE [TASK ...]

Under "-misses", a mistake on the rarest class costs 8, and DQN is left out. Agents get five seeds.
Finished runs in out/tables are not repeated. docs/results.md says where the
public copies of the data are.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path

import joblib
import numpy as np

from revealgym._support.files import write_atomically
from revealgym._support.formats import write_record
from revealgym.benchmarks import benchmark
from revealgym.benchmarks.workers import run_jobs
from revealgym.data import load_dataset
from revealgym.game import Game, make_game
from revealgym.policies.agents import AgentConfig
from revealgym.policies.agents.training import train_unless_finished
from revealgym.rewards import Cost

ROOT = Path(__file__).parent.parent
WORK = ROOT / "out" / "tables"
RESULTS = ROOT / "benchmarks" / "results"
TASKS = ("thyroid", "thyroid-misses", "spam", "spam-misses", "cube-nm")
ALGORITHMS = ("ppo", "dqn")
SEEDS = range(5)


def game_of(task: str, thyroid: Path, spam: Path) -> Game:
    if task == "cube-nm":
        return make_game("TableReveal-v0", dataset=task, observation="input")
    prices = None
    alpha = 0.5
    if task.startswith("thyroid"):
        data = load_dataset(thyroid, kind="table", label="diagnosis")
        prices = json.loads((thyroid / "prices.json").read_text())
        alpha = 0.95
    else:
        data = load_dataset(spam, kind="table", label="Outcome")
    rarest = data.classes[np.bincount(data.split("train")[1]).argmin()]
    reward = Cost(alpha, {rarest: 8} if task.endswith("-misses") else 1)
    return make_game("TableReveal-v0", dataset=data, prices=prices, reward=reward)


def train(task: str, algorithm: str, seed: int, *data: Path) -> float:
    """The processor seconds that the run took."""
    folder = WORK / task / algorithm / f"seed{seed}"
    if not (folder / "seconds.txt").exists():
        started = time.process_time()
        train_unless_finished(folder, game_of(task, *data), AgentConfig(algorithm, seed))
        write_atomically(folder / "seconds.txt", str(round(time.process_time() - started)))
    return float((folder / "seconds.txt").read_text())


def main() -> None:
    data = [Path(each) for each in sys.argv[1:3]]
    for task in sys.argv[3:] or TASKS:
        algorithms = ALGORITHMS[:1] if task.endswith("-misses") else ALGORITHMS
        runs = [(algorithm, seed) for algorithm in algorithms for seed in SEEDS]
        jobs = {f"{task} {run}": partial(train, task, *run, *data) for run in runs}
        seconds = run_jobs(jobs, joblib.cpu_count(), print)
        agents = {algorithm: WORK / task / algorithm for algorithm in algorithms}
        run = benchmark(game_of(task, *data), agents, split="test")
        run.record.curves = {}
        run.record.flags = {"most_training_seconds": max(seconds.values())}
        write_record(RESULTS / f"{task}.json", "results", run.record)
        print(run)


if __name__ == "__main__":
    main()
