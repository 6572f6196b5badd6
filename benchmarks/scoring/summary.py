"""Turn per-image results into the figures of a results file."""

from collections.abc import Mapping, Sequence

import numpy as np

from revealgym.benchmarks.scoring import statistics
from revealgym.benchmarks.scoring.records import ByClass, Family, Row, Seed
from revealgym.game import Game
from revealgym.policies import ConfidenceThreshold, Policy, SlidingWindow
from revealgym.policies.methods.fixed_k import sweep_fixed_k
from revealgym.policies.methods.threshold import sweep_threshold
from revealgym.policies.methods.window import sweep_sliding_window
from revealgym.policies.playing import Result

CURVE_POINTS = 200


def summarise(name: str, seeds: Sequence[Result], game: Game) -> Row:
    """The figures of one policy, as means over its seeds."""
    rules = game.rules
    labels = seeds[0].labels
    rewards = np.mean([result.rewards for result in seeds], 0)
    revealed = np.mean([result.revealed for result in seeds], 0)
    accuracy = float(np.mean([result.accuracy for result in seeds]))
    seen = revealed.mean()
    stake = rules.worst_loss(round(seen) if rules.has_whole_prices else seen)
    return Row(
        name=name,
        mean_reward=float(rewards.mean()),
        ci95=statistics.mean_interval(rewards, seeds[0].groups, stake, accuracy),
        stake=stake,
        accuracy=accuracy,
        mean_revealed=float(revealed.mean()),
        harmonic_mean=statistics.harmonic_mean(accuracy, float(revealed.mean()) / rules.total),
        by_class=ByClass(
            statistics.mean_by_class(rewards, labels, rules.classes),
            statistics.mean_by_class(revealed, labels, rules.classes),
            statistics.mean_by_class(
                np.mean([each.correct for each in seeds], 0), labels, rules.classes
            ),
        ),
    )


def compare_rows(
    rows: Mapping[str, Row], results: Mapping[str, Sequence[Result]], seed: int
) -> statistics.Resampling:
    """Give each row its interval, and its paired differences from the references that are there."""
    rewards = {name: np.stack([each.rewards for each in seeds]) for name, seeds in results.items()}
    resampling = statistics.Resampling(rewards, seed, next(iter(results.values()))[0].groups, rows)
    best = max(rows, key=lambda name: rows[name].mean_reward)
    for name, row in rows.items():
        row.ci95 = resampling.interval(name)
        row.vs_fixed_k, row.vs_threshold, row.vs_best_order = (
            resampling.difference(name, other) if other in rows and other != name else None
            for other in ("fixed-k", "confidence-threshold", "best-order")
        )
        if name != best:
            row.vs_best = resampling.difference(name, best, simultaneous=True)
        if len(results[name]) > 1:
            row.seeds = tuple(Seed(i, each.mean_reward) for i, each in enumerate(results[name]))
    return resampling


def family_curves(
    policies: Mapping[str, Policy], game: Game, limit: int | None
) -> dict[str, Family]:
    """Only for plots."""
    sweeps = {"fixed-k": sweep_fixed_k(game, limit)}
    threshold = policies.get("confidence-threshold")
    window = policies.get("sliding-window")
    if isinstance(window, SlidingWindow):
        sweeps["sliding-window"] = sweep_sliding_window(game, [window], np.arange(20) / 20, limit)
    if isinstance(threshold, ConfidenceThreshold):
        levels = np.linspace(0, 1 + threshold.slope, CURVE_POINTS)
        sweeps["confidence-threshold"] = sweep_threshold(game, threshold, levels, limit)
    return {name: Family(thinned(s.revealed), thinned(s.accuracy)) for name, s in sweeps.items()}


def thinned(values: np.ndarray) -> list[float]:
    """A curve, short enough to store and plot."""
    values = values.ravel()
    kept = np.unique(np.linspace(0, len(values) - 1, CURVE_POINTS).round().astype(int))
    return values[kept].round(4).tolist()
