"""Each method's exact regret on tasks 0 to 4. It draws two policies of task 0.

A policy of task 0 ships if none does yet, since released weights never change.
"""

import json
import time
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from revealgym._support.files import write_atomically
from revealgym.benchmarks import regret
from revealgym.benchmarks.reports.style import COLOURS, to_png
from revealgym.benchmarks.workers import run_jobs
from revealgym.data import diagnosis
from revealgym.game import Game, make_game
from revealgym.policies import Policy, load_policy, save_policy, shipped_policy, solve
from revealgym.policies.agents import AgentConfig
from revealgym.policies.agents.training import train_unless_finished
from revealgym.policies.exact import every_case, task_of
from revealgym.policies.loading import SHIPPED_FOLDER
from revealgym.policies.methods import METHODS
from revealgym.policies.playing import play

ROOT = Path(__file__).parent.parent
NAMES = ("confidence-threshold", "tree", "best-order", "greedy", "dqn", "ppo")
TASKS = range(5)
LEVELS = 4


def score(seed: int, name: str) -> dict[str, float]:
    """A finished run is not repeated."""
    folder = ROOT / "out" / "diagnoses" / f"{name}-{seed}"
    if not (folder / "score.json").exists():
        game = make_game("TableReveal-v0", dataset=diagnosis(seed))
        started = time.process_time()
        if fit := METHODS[name].fit:
            policy = fit(game, None)
        else:
            train_unless_finished(folder, game, AgentConfig(name))
            policy = load_policy(folder)
        found = {"seconds": round(time.process_time() - started), "regret": regret(policy, game)}
        shipped = SHIPPED_FOLDER / f"{name}-column-posterior.safetensors"
        if seed == 0 and METHODS[name].ships and not shipped.exists():
            save_policy(policy, shipped)
        write_atomically(folder / "score.json", json.dumps(found | {"optimum": solve(game).value}))
    return json.loads((folder / "score.json").read_text())


def draw_trees(figure: Figure, game: Game, policies: dict[str, Policy]) -> None:
    cases = every_case(game)
    chances = task_of(game).chances(cases.examples).sum(1)
    for axes, (name, ends) in zip(
        figure.subplots(1, 2), play(policies, cases).items(), strict=True
    ):
        nodes = [(np.ones(len(cases), bool), 0, 0.5)]
        for rows, level, height in nodes:
            first = rows.argmax()
            test = np.flatnonzero(ends.taken[first] == level + 1)
            text = f"answer {ends.predictions[first]}"
            if len(test):
                text = f"test{test[0]}, price {game.rules.units.prices[test[0]]:g}"
            box = {"boxstyle": "round", "fc": "white", "ec": COLOURS[0 if len(test) else 1]}
            axes.text(
                level,
                height,
                f"{text}\n{chances[rows].sum():.0%} of patients",
                bbox=box,
                ha="center",
                va="center",
                size=8,
            )
            for result in (0, 1) if len(test) and level + 1 < LEVELS else ():
                to = height + (result - 0.5) / 2 ** (level + 1)
                axes.plot([level, level + 1], [height, to], "-" if result else ":", color="grey")
                nodes.append((rows & (cases.examples[:, test[0]] == result), level + 1, to))
        axes.set(title=name, xlim=(-0.5, LEVELS - 0.5), ylim=(0, 1))
        axes.set_axis_off()
    figure.supxlabel(
        "Solid lines follow a positive result, and dotted lines a negative one.", size=9
    )


def main() -> None:
    jobs = {f"{name} {seed}": partial(score, seed, name) for name in NAMES[::-1] for seed in TASKS}
    scores = run_jobs(jobs, 2, print)
    found = {name: [scores[f"{name} {seed}"] for seed in TASKS] for name in NAMES}
    write_atomically(ROOT / "benchmarks/results/diagnoses.json", json.dumps(found, indent=1) + "\n")
    game = make_game("TableReveal-v0")
    shown = {"The optimal policy": solve(game), "PPO": shipped_policy("ppo", game)}
    write_atomically(
        ROOT / "docs/images/trees.png", to_png(draw_trees, game, shown, size=(11, 4.6))
    )


if __name__ == "__main__":
    main()
