"""Turn per-image results into the figures of a results file."""

from collections.abc import Mapping, Sequence

import numpy as np

from revealgym.benchmarks.scoring import statistics
from revealgym.benchmarks.scoring.records import ByClass, Difference, Family, Row
from revealgym.game import Game
from revealgym.policies import ConfidenceThreshold, Policy, SlidingWindow
from revealgym.policies.methods.fixed_k import sweep_fixed_k
from revealgym.policies.methods.threshold import sweep_threshold
from revealgym.policies.methods.window import sweep_sliding_window
from revealgym.policies.playing import Result

CURVE_POINTS = 200


def summarise(name: str, seeds: Sequence[Result], game: Game) -> Row:
    """The figures of one policy, as means over its seeds."""
    rules, labels = game.rules, seeds[0].labels
    rewards = np.mean([result.rewards for result in seeds], 0)
    revealed = np.mean([result.revealed for result in seeds], 0)
    accuracy = float(np.mean([result.accuracy for result in seeds]))
    return Row(
        name=name,
        mean_reward=float(rewards.mean()),
        ci95=statistics.mean_interval(rewards),
        accuracy=accuracy,
        mean_revealed=float(revealed.mean()),
        harmonic_mean=statistics.harmonic_mean(accuracy, float(revealed.mean()) / rules.pixels),
        by_class=ByClass(
            statistics.mean_by_class(rewards, labels, rules.classes),
            statistics.mean_by_class(revealed, labels, rules.classes),
        ),
    )


def differences(
    results: Mapping[str, Sequence[Result]], reference: str, seed: int
) -> dict[str, Difference]:
    """Each other policy's paired difference from the reference, if that is among them."""
    if reference not in results:
        return {}
    rewards = {name: np.mean([r.rewards for r in seeds], 0) for name, seeds in results.items()}
    gains = np.stack(list(rewards.values())) - rewards[reference]
    intervals = statistics.paired_intervals(gains, seed).tolist()
    return {
        name: Difference(float(gain.mean()), (low, high), low <= 0 <= high)
        for name, gain, (low, high) in zip(rewards, gains, intervals, strict=True)
        if name != reference
    }


def family_curves(lineup: Mapping[str, Policy], game: Game, limit: int | None) -> dict[str, Family]:
    """Only for plots."""
    sweeps = {"fixed-k": sweep_fixed_k(game, limit)}
    threshold, window = lineup.get("confidence-threshold"), lineup.get("sliding-window")
    if isinstance(window, SlidingWindow):
        sweeps["sliding-window"] = sweep_sliding_window(game, [window], limit)
    if isinstance(threshold, ConfidenceThreshold):
        sweeps["confidence-threshold"] = sweep_threshold(game, limit, slopes=[threshold.slope])
    return {name: Family(thinned(s.revealed), thinned(s.accuracy)) for name, s in sweeps.items()}


def thinned(values: np.ndarray) -> list[float]:
    """A curve, short enough to store and plot."""
    values = values.ravel()
    kept = np.unique(np.linspace(0, len(values) - 1, CURVE_POINTS).round().astype(int))
    return values[kept].round(4).tolist()
