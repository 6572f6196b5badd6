"""The leaderboard: every policy on every id and classifier, with several seeds for the agents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from revealgym import ENV_IDS
from revealgym.benchmarks import plots, statistics, summary
from revealgym.benchmarks.benchmark import run_benchmark
from revealgym.benchmarks.lineup import LEARNERS, LINEUP, build_lineup
from revealgym.benchmarks.runs import Run
from revealgym.benchmarks.style import to_png
from revealgym.benchmarks.workers import run_jobs
from revealgym.files import write_atomically, write_json
from revealgym.game import Game, make_game
from revealgym.policies import load_policy, save_policy
from revealgym.policies.playing import play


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
    """Fit the quick rules on this many images and score as many, for a trial."""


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
    runs = [
        Run(learner, env_id, classifier, seed, plan.total_steps, work)
        for (classifier, env_id), learner in product(games, LEARNERS)
        for seed in range(plan.seeds)
        if seed == 0 or (classifier == plan.classifiers[0] and learner != "direct")
    ]
    report(f"training {len(runs)} learners")
    run_jobs({f"{run.name}, seed {run.seed}": run.train for run in runs}, workers, report)

    boards = []
    for classifier, env_id in games:
        report(f"scoring {env_id} with {classifier}")
        own = [run for run in runs if (run.classifier, run.env_id) == (classifier, env_id)]
        test = make_game(env_id, classifier=classifier, split="test")
        boards.append(_board(test, own, ship, plan.limit))
        name = f"{ENV_IDS[env_id]}-{classifier}"
        frontier = to_png(plots.accuracy_against_pixels, boards[-1], size=(11, 4.4))
        write_atomically(out / f"frontier-{name}.png", frontier)
        agents = [entry for entry in boards[-1]["policies"] if entry["name"] in ("dqn", "ppo")]
        curves = {entry["name"]: [run["curve"] for run in entry["seeds"]] for entry in agents}
        write_atomically(out / f"learning-{name}.png", to_png(plots.learning_curves, curves))
    write_json(out / "leaderboard.json", "leaderboard", {"boards": boards})
    return {"boards": boards}


def _board(test: Game, runs: Sequence[Run], ship: Path | None, limit: int | None) -> dict[str, Any]:
    """A benchmark record in which each learner's row is the mean over its seeds."""
    agents = {run: load_policy(run.folder, test) for run in runs}
    on_val, on_test = play(agents, test.on("val"), limit), play(agents, test, limit)
    seeds = {name: [run for run in runs if run.learner == name] for name in LEARNERS}
    best = {name: max(seeds[name], key=lambda run: on_val[run].mean_reward) for name in LEARNERS}
    if ship:
        for run in best.values():
            save_policy(agents[run], ship / f"{run.name}.safetensors")

    lineup = build_lineup(test.on("train"), [name for name in LINEUP if name not in best], limit)
    benchmark = run_benchmark(lineup | {name: agents[best[name]] for name in best}, test, limit)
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
                    "seed": run.seed,
                    "mean_reward": on_test[run].mean_reward,
                    "val_reward": on_val[run].mean_reward,
                    "shipped": run == best[name],
                    "curve": run.curve(),
                }
                for run in seeds[name]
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
