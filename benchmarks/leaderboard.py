"""The leaderboard: every policy on every id and classifier, with several seeds for the agents."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch

from revealgym import ENV_IDS
from revealgym.benchmarks import plots, statistics, summary
from revealgym.benchmarks.benchmark import run_benchmark
from revealgym.benchmarks.lineup import LINEUP, build_lineup
from revealgym.benchmarks.style import to_png
from revealgym.files import read_json, write_atomically, write_json
from revealgym.game import Game, make_game
from revealgym.policies import DirectConfig, fit_direct, load_policy, save_policy
from revealgym.policies.agents import AgentConfig, train_agent
from revealgym.policies.agents.training import CURVE_FILE
from revealgym.policies.loading import AGENT_FILE
from revealgym.policies.playing import play

LEARNERS = ("direct", "dqn", "ppo")


@dataclass(frozen=True)
class Plan:
    """What the leaderboard covers."""

    classifiers: tuple[str, ...] = ("causal", "masked", "plain")
    """Shipped classifiers. Agents get several seeds on the first, and one on the others."""
    env_ids: tuple[str, ...] = tuple(ENV_IDS)
    """The environments."""
    seeds: int = 5
    """How many seeds PPO and DQN get on the first classifier."""
    total_steps: int | None = None
    """Shorten each training run to this, for a trial."""
    limit: int | None = None
    """Fit the offline rules on this many images and score as many, for a trial."""


@dataclass(frozen=True)
class Job:
    learner: str
    env_id: str
    classifier: str
    seed: int

    @property
    def name(self) -> str:
        return f"{self.learner}-{ENV_IDS[self.env_id]}-{self.classifier}"

    def folder(self, work: Path) -> Path:
        return work / f"{self.name}-seed{self.seed}"


def run_leaderboard(
    plan: Plan,
    out: Path,
    work: Path,
    *,
    ship: Path | None = None,
    workers: int = 1,
    report: Callable[[str], object] = print,
) -> dict[str, Any]:
    """Train what `work` lacks, score everything on test, and copy the chosen agents to `ship`."""
    games = list(product(plan.classifiers, plan.env_ids))
    jobs = [
        Job(learner, env_id, classifier, seed)
        for (classifier, env_id), learner in product(games, LEARNERS)
        for seed in range(
            plan.seeds if classifier == plan.classifiers[0] and learner != "direct" else 1
        )
    ]
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for job in pool.map(_train, jobs, [work] * len(jobs), [plan] * len(jobs)):
            report(f"trained {job.folder(work).name}")

    boards = []
    for classifier, env_id in games:
        report(f"scoring {env_id} with {classifier}")
        own = [job for job in jobs if (job.classifier, job.env_id) == (classifier, env_id)]
        test = make_game(env_id, classifier=classifier, split="test")
        boards.append(_board(test, own, work, ship, plan.limit))
        name = f"{ENV_IDS[env_id]}-{classifier}"
        frontier = to_png(plots.accuracy_against_pixels, boards[-1], size=(11, 4.4))
        write_atomically(out / f"frontier-{name}.png", frontier)
        agents = [entry for entry in boards[-1]["policies"] if entry["name"] in ("dqn", "ppo")]
        curves = {entry["name"]: [run["curve"] for run in entry["seeds"]] for entry in agents}
        write_atomically(out / f"learning-{name}.png", to_png(plots.learning_curves, curves))
    write_json(out / "leaderboard.json", "leaderboard", {"boards": boards})
    return {"boards": boards}


def _train(job: Job, work: Path, plan: Plan) -> Job:
    torch.set_num_threads(1)  # the same weights, however many workers there are
    folder, game = job.folder(work), make_game(job.env_id, classifier=job.classifier)
    if job.learner == "direct":
        if not (folder / AGENT_FILE).exists():
            config = DirectConfig(updates=100) if plan.total_steps else DirectConfig()
            save_policy(fit_direct(game, plan.limit, config), folder / AGENT_FILE)
    elif not (folder / CURVE_FILE).exists():
        algo: Any = job.learner
        train_agent(folder, game, AgentConfig(algo, job.seed, plan.total_steps), report=len)
    return job


def _board(
    test: Game, jobs: Sequence[Job], work: Path, ship: Path | None, limit: int | None
) -> dict[str, Any]:
    """A benchmark record in which each learner's row is the mean over its seeds."""
    runs = {job.folder(work).name: load_policy(job.folder(work), test) for job in jobs}
    on_val, on_test = play(runs, test.on("val"), limit), play(runs, test, limit)
    quick = [name for name in LINEUP if name not in LEARNERS]
    lineup, seeds = build_lineup(test.on("train"), quick, limit), {}
    for learner in LEARNERS:
        seeds[learner] = {job.folder(work).name: job for job in jobs if job.learner == learner}
        best = max(seeds[learner], key=lambda name: on_val[name].mean_reward)
        lineup[learner] = runs[best]
        if ship:
            save_policy(runs[best], ship / f"{seeds[learner][best].name}.safetensors")

    benchmark = run_benchmark(lineup, test, limit)
    rewards = {name: result.rewards for name, result in benchmark.results.items()}
    rewards |= {n: np.mean([on_test[run].rewards for run in seeds[n]], axis=0) for n in LEARNERS}
    differences = summary.compare(rewards, benchmark.record["seed"])
    for entry in benchmark.record["policies"]:
        if (name := entry["name"]) in LEARNERS:
            each = [summary.summarise(name, on_test[run], test) for run in seeds[name]]
            entry |= _mean_of(each) | differences[name]
            entry["ci95"] = statistics.mean_interval(rewards[name])
            entry["seeds"] = [
                {
                    "seed": job.seed,
                    "mean_reward": on_test[run].mean_reward,
                    "val_reward": on_val[run].mean_reward,
                    "shipped": runs[run] is lineup[name],
                    "curve": _curve(job.folder(work)),
                }
                for run, job in seeds[name].items()
            ]
    return benchmark.record


def _mean_of(entries: Sequence[Any]) -> Any:
    """The mean of each figure, through nested dicts and lists."""
    first = entries[0]
    if isinstance(first, dict):
        return {key: _mean_of([entry[key] for entry in entries]) for key in first}
    if isinstance(first, list):
        return [_mean_of(values) for values in zip(*entries, strict=True)]
    return float(np.mean(entries)) if isinstance(first, float) else first


def _curve(folder: Path) -> list[Any]:
    path = folder / CURVE_FILE
    return read_json(path, "curve")["curve"] if path.exists() else []
