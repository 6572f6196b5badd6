"""Sweep the price of time: refit each quick method at each α of a `Cost`."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from revealgym._support.progress import progress_bar
from revealgym.benchmarks.scoring.records import Results
from revealgym.benchmarks.scoring.side_by_side import run_benchmark
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies.baselines import default_names, fit_baselines
from revealgym.policies.methods import METHODS
from revealgym.rewards import Cost

ALPHAS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
BLIND_TO_REWARD = ("at-once", "sliding-window-30-of-50", "risk-controlled")


class AlphaSweep(Struct):
    """What sweep.json holds: one benchmark run for each α."""

    alphas: list[float]
    runs: list[Results]


def sweep_alpha(
    game: Game,
    alphas: Sequence[float] = ALPHAS,
    names: Sequence[str] | None = None,
    limit: int | None = None,
) -> AlphaSweep:
    """The game's `Cost` keeps its errors and its delay. Every α reads the same traces."""
    cost = game.rules.reward
    if not isinstance(cost, Cost) or not alphas:
        raise RevealError('a sweep needs some alphas, and a reward of the kind "cost"')
    rewards = [replace(cost, alpha=alpha) for alpha in sorted(set(alphas))]
    if not names:
        quick = [name for name in default_names(game) if not METHODS[name].ships]
        names = [name for name in quick if name not in BLIND_TO_REWARD]
    runs = []
    for reward in progress_bar("alphas", rewards):
        policies = fit_baselines(game.on("train", reward=reward), names, limit)
        runs.append(run_benchmark(policies, game.on(game.split, reward=reward), limit).record)
        runs[-1].curves = {}
    return AlphaSweep([reward.alpha for reward in rewards], runs)
