"""Turn per-image results into the figures of a results file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from revealgym import ENV_IDS, __version__
from revealgym.benchmarks import statistics
from revealgym.files import sha256
from revealgym.game import Game
from revealgym.policies import ConfidenceThreshold, Policy, SlidingWindow, calibration
from revealgym.policies.playing import Result

REFERENCES = {"fixed-k": "vs_fixed_k", "confidence-threshold": "vs_threshold"}
CURVE_POINTS = 200


def describe_game(game: Game, limit: int | None) -> dict[str, Any]:
    """What reproduces a run."""
    return {
        "package_version": __version__,
        "env_id": next(env_id for env_id, unit in ENV_IDS.items() if unit == game.unit),
        "keywords": {
            "split": game.split,
            "classifier": game.classifier.identity.name,
            "dataset": game.dataset.name,
            "fill": game.classifier.fill,
            "pixels_per_step": game.rules.pixels_per_step,
            "observation": game.observation,
            "device": str(game.classifier.device),
        },
        "classifier_sha256": game.classifier.identity.sha256,
        "split_sha256": sha256(game.images, game.labels),
        "limit": limit,
        "images": game.count(limit),
        "pixels": game.rules.pixels,
        "classes": game.dataset.classes,
    }


def summarise(name: str, result: Result, game: Game) -> dict[str, Any]:
    rules = game.rules
    by_class = {"reward": result.rewards, "revealed": result.revealed}
    return {
        "name": name,
        "mean_reward": result.mean_reward,
        "ci95": statistics.mean_interval(result.rewards),
        "accuracy": result.accuracy,
        "mean_revealed": result.mean_revealed,
        "harmonic_mean": statistics.harmonic_mean(
            result.accuracy, result.mean_revealed / rules.pixels
        ),
        "by_class": {
            key: statistics.mean_by_class(values, result.labels, rules.classes)
            for key, values in by_class.items()
        },
    }


def compare(rewards: Mapping[str, np.ndarray], seed: int) -> dict[str, dict[str, Any]]:
    """Each policy's paired difference from each reference that is among them."""
    found: dict[str, dict[str, Any]] = {name: {} for name in rewards}
    for reference, key in REFERENCES.items():
        if reference in rewards:
            differences = np.stack(list(rewards.values())) - rewards[reference]
            intervals = statistics.paired_intervals(differences, seed)
            for name, row, (low, high) in zip(rewards, differences, intervals, strict=True):
                if name != reference:
                    found[name][key] = {
                        "mean": float(row.mean()),
                        "ci95": [float(low), float(high)],
                        "is_noise": bool(low <= 0 <= high),
                    }
    return found


def family_curves(
    lineup: Mapping[str, Policy], game: Game, limit: int | None
) -> dict[str, dict[str, list[float]]]:
    """Accuracy against pixels seen, as each heuristic's main setting moves. Only for plots."""
    sweeps = {"fixed-k": calibration.sweep_fixed_k(game, limit)}
    threshold, window = lineup.get("confidence-threshold"), lineup.get("sliding-window")
    if isinstance(window, SlidingWindow):
        sweeps["sliding-window"] = calibration.sweep_sliding_window(game, [window], limit)
    if isinstance(threshold, ConfidenceThreshold):
        sweeps["confidence-threshold"] = calibration.sweep_threshold(
            game, limit, slopes=[threshold.slope]
        )
    return {
        name: {"revealed": thinned(sweep.revealed), "accuracy": thinned(sweep.accuracy)}
        for name, sweep in sweeps.items()
    }


def thinned(values: np.ndarray) -> list[float]:
    """A curve, short enough to store and plot."""
    values = values.ravel()
    kept = np.unique(np.linspace(0, len(values) - 1, CURVE_POINTS).round().astype(int))
    return values[kept].round(4).tolist()
