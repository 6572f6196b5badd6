"""Question 4: stopping pixel by pixel. Settings are chosen on train, and scored on test."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from revealgym.benchmarks import statistics
from revealgym.benchmarks.summary import summarise
from revealgym.game import Game
from revealgym.observations import MARGIN, probabilities_of
from revealgym.policies import SlidingWindow, StepTemperature, calibration, fit_temperature
from revealgym.policies.heuristics import NO_VOTE
from revealgym.policies.offline import correctness
from revealgym.policies.playing import Result, play
from revealgym.policies.storage import settings_of
from revealgym.policies.temperature import confidence_of
from revealgym.rules import predict

NO_FLOOR = np.zeros(1)
WINDOWS_AT_784 = (5, 10, 25, 50, 75, 100, 150)
VOTE_SHARES = (0.2, 0.4, 0.6, 0.8, 1.0)
NEAR_TIE = 0.01
# Each remedy is tried alone on the 30-of-50 window, scaled to the length of the episode.
REMEDIES = {
    "warmup": (56, 84, 112, 140, 168, 224, 336),
    "margin": (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6),
    "hysteresis": (0.02, 0.05, 0.1, 0.2),
}


def study_early_exit(game: Game, limit: int | None = None) -> dict[str, Any]:
    train, test = (game.on(split, pixels_per_step=1) for split in ("train", "test"))
    temperature = fit_temperature(train, limit)
    windows = sorted({_scaled(window, train) for window in WINDOWS_AT_784})
    grid = [SlidingWindow(w, max(round(share * w), 1)) for w in windows for share in VOTE_SHARES]
    votes_sweep = calibration.sweep_sliding_window(train, grid, limit, floors=NO_FLOOR)
    lineup = {
        "fixed-k": calibration.calibrate_fixed_k(train, limit),
        "votes only": grid[votes_sweep.best[0]],
        "sliding-window": calibration.calibrate_sliding_window(train, limit),
        "constant threshold": calibration.calibrate_threshold(train, limit, slopes=[0]),
        "falling threshold": calibration.calibrate_threshold(train, limit),
        "tempered threshold": calibration.calibrate_threshold(
            train, limit, temperature=temperature
        ),
    }
    remedies = _tuned_remedies(train, limit)
    results = play(lineup | remedies, test, limit)
    sweeps = {
        name: calibration.sweep_threshold(test, limit, slopes=[0], temperature=scaling).reward[0]
        for name, scaling in {"raw": None, "tempered": temperature}.items()
    }
    in_range = calibration.THRESHOLDS <= 1
    return {
        "classifier": game.classifier.identity.name,
        "temperature": asdict(temperature),
        "reliability": _reliability(test, limit, temperature),
        "window_sweep": {
            "windows": windows,
            "vote_shares": VOTE_SHARES,
            "train_reward": votes_sweep.reward.reshape(len(windows), -1).round(2).tolist(),
        },
        "threshold_sweep": {"thresholds": calibration.THRESHOLDS[in_range].tolist()}
        | {name: rewards[in_range].round(2).tolist() for name, rewards in sweeps.items()},
        "remedies": [
            {
                "name": name,
                "settings": settings_of(policy),
                "mean_reward": results[name].mean_reward,
            }
            | _oscillation(policy, results[name], test, limit)
            for name, policy in remedies.items()
        ],
        "policies": [
            summarise(name, results[name], test) | {"settings": settings_of(policy)}
            for name, policy in lineup.items()
        ],
    }


def _scaled(steps_at_784: float, game: Game) -> int:
    return max(round(steps_at_784 * game.rules.pixels / 784), 1)


def _tuned_remedies(train: Game, limit: int | None) -> dict[str, SlidingWindow]:
    base = SlidingWindow(_scaled(50, train), _scaled(30, train))
    tuned = {"none": base}
    for name, values in REMEDIES.items():
        options: list[Any] = [{name: _scaled(v, train) if name == "warmup" else v} for v in values]
        candidates = [replace(base, **option) for option in options]
        tuned[name] = calibration.calibrate_sliding_window(
            train, limit, candidates=candidates, floors=NO_FLOOR
        )
    return tuned


def _reliability(test: Game, limit: int | None, temperature: StepTemperature) -> dict[str, Any]:
    """Pooled over the first half of the steps, which is where policies decide."""
    scalings, steps = {"raw": None, "tempered": temperature}, slice(test.rules.last_step // 2 + 1)
    totals = {name: np.zeros((3, statistics.BINS)) for name in scalings}
    for traces, labels in test.chunks(limit):
        correct = correctness(traces[:, steps], labels)
        for name, scaling in scalings.items():
            confidence = confidence_of(traces[:, steps], scaling)
            totals[name] += statistics.reliability_totals(confidence, correct)
    found = {}
    for name, bins in totals.items():
        count, confidence, right = bins[:, bins[0] > bins[0].sum() / 1000]
        found[name] = {
            "confidence": (confidence / count).round(4).tolist(),
            "accuracy": (right / count).round(4).tolist(),
            "error": statistics.calibration_error(bins),
        }
    return found


def _oscillation(
    policy: SlidingWindow, result: Result, test: Game, limit: int | None
) -> dict[str, float]:
    """How often the vote flips after the warm-up, and how settled the answer is at the stop."""
    flips, ties, later_flips = [], [], []
    for part, traces in test.store.stream(test.count(limit)):
        votes, _ = policy.ballots(traces)
        for row in votes[:, policy.warmup :]:
            flips.append(np.count_nonzero(np.diff(row[row != NO_VOTE])))
        stops, rows = result.revealed[part], np.arange(len(traces))
        ties.append(traces[rows, stops, MARGIN] < NEAR_TIE)
        last = predict(probabilities_of(traces[:, -1]))
        later_flips.append(last != result.predictions[part])
    return {
        "flips_per_image": float(np.mean(flips)),
        "commits_on_near_tie": float(np.concatenate(ties).mean()),
        "answers_that_would_change": float(np.concatenate(later_flips).mean()),
        "mean_revealed": result.mean_revealed,
    }
