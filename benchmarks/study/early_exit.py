"""Question 4: stopping image by image. Train tunes, val chooses and test scores."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from revealgym.benchmarks.scoring import statistics
from revealgym.benchmarks.scoring.summary import summarise
from revealgym.benchmarks.study import figures
from revealgym.benchmarks.study.fixed_stops import best_pixel_count, gain_of
from revealgym.benchmarks.study.parts import Part
from revealgym.benchmarks.study.records import (
    EarlyExit,
    Reliability,
    Remedy,
)
from revealgym.benchmarks.study.rows import by_steps
from revealgym.data import SPLITS
from revealgym.game import Game
from revealgym.observations import MARGIN
from revealgym.policies import (
    ConfidenceThreshold,
    FixedK,
    Policy,
    SlidingWindow,
    StepTemperature,
    calibrate_sliding_window,
    calibrate_threshold,
    fit_temperature,
)
from revealgym.policies.methods.temperature import confidence_of
from revealgym.policies.methods.threshold import sweep_threshold
from revealgym.policies.methods.window import NO_VOTE, sweep_sliding_window
from revealgym.policies.offline import endings
from revealgym.policies.playing import Result, play
from revealgym.policies.storage import settings_of

THRESHOLDS = np.arange(101) / 100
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


def study_early_exit(game: Game, limit: int | None = None) -> Part:
    """Tune the heuristics on train, and score them against the best fixed stop.

    Args:
        game: It gives the classifier and the images. A game of rows is played row by row, and any
            other pixel by pixel.
        limit: Use only this many images of each split.

    Returns:
        What study.json holds under `early_exit`. Its `plot()` draws it.
    """
    train, val, test = (by_steps(game, split) for split in SPLITS)
    temperature = fit_temperature(train, limit)
    windows = sorted({_scaled(window, train) for window in WINDOWS_AT_784})
    grid = [SlidingWindow(w, max(round(share * w), 1)) for w in windows for share in VOTE_SHARES]
    votes_sweep = sweep_sliding_window(train, grid, NO_FLOOR, limit)
    policies: dict[str, Policy] = {
        "fixed-k": FixedK(best_pixel_count(game, limit)["pixels"]),
        "votes only": grid[votes_sweep.best[0]],
        "sliding-window": calibrate_sliding_window(train, limit),
        "constant threshold": calibrate_threshold(train, limit, slopes=[0]),
        "falling threshold": calibrate_threshold(train, limit),
        "tempered threshold": calibrate_threshold(train, limit, temperature=temperature),
    }
    remedies = _tuned_remedies(train, limit)
    results = play(policies | remedies, test, limit)
    on_val = play(policies, val, limit)
    sweeps = {
        name: sweep_threshold(test, ConfidenceThreshold(0, 0, scaling), THRESHOLDS, limit).reward[0]
        for name, scaling in {"raw": None, "tempered": temperature}.items()
    }
    found: EarlyExit = {
        "classifier": game.classifier.identity.name,
        "fill": game.classifier.fill,
        "temperature": asdict(temperature),
        "reliability": _reliability(test, limit, temperature),
        "window_sweep": {
            "windows": windows,
            "vote_shares": list(VOTE_SHARES),
            "train_reward": votes_sweep.reward.reshape(len(windows), -1).round(2).tolist(),
        },
        "threshold_sweep": {"thresholds": THRESHOLDS.tolist()}
        | {name: rewards.round(2).tolist() for name, rewards in sweeps.items()},
        "remedies": [_remedy(n, policy, results[n], test, limit) for n, policy in remedies.items()],
        "policies": [
            msgspec.to_builtins(summarise(name, [results[name]], test))
            | {"settings": settings_of(policy), "val_reward": on_val[name].mean_reward}
            | {"gain": gain_of(results[name], results["fixed-k"])}
            for name, policy in policies.items()
        ],
    }
    return Part(found, partial(figures.early_exit, part=found))


def _scaled(steps_at_784: float, game: Game) -> int:
    return max(round(steps_at_784 * game.rules.last_step / 784), 1)


def _tuned_remedies(train: Game, limit: int | None) -> dict[str, SlidingWindow]:
    base = SlidingWindow(_scaled(50, train), _scaled(30, train))
    tuned = {"none": base}
    for name, values in REMEDIES.items():
        options: list[Any] = [{name: _scaled(v, train) if name == "warmup" else v} for v in values]
        candidates = [replace(base, **option) for option in options]
        tuned[name] = calibrate_sliding_window(train, limit, candidates=candidates, floors=NO_FLOOR)
    return tuned


def _reliability(
    test: Game, limit: int | None, temperature: StepTemperature
) -> dict[str, Reliability]:
    """Pooled over the first half of the steps, which is where policies decide."""
    scalings = {"raw": None, "tempered": temperature}
    steps = slice(test.rules.last_step // 2 + 1)
    totals = {name: np.zeros((3, statistics.BINS)) for name in scalings}
    for chunk in endings(test, limit):
        traces = chunk.traces
        correct = chunk.correct[:, steps]
        for name, scaling in scalings.items():
            confidence = confidence_of(traces[:, steps], scaling)
            totals[name] += statistics.reliability_totals(confidence, correct)
    found: dict[str, Reliability] = {}
    for name, bins in totals.items():
        count, confidence, right = bins[:, bins[0] > bins[0].sum() / 1000]
        found[name] = {
            "confidence": (confidence / count).round(4).tolist(),
            "accuracy": (right / count).round(4).tolist(),
            "error": statistics.calibration_error(bins),
        }
    return found


def _remedy(
    name: str, policy: SlidingWindow, result: Result, test: Game, limit: int | None
) -> Remedy:
    """How often the vote flips after the warm-up, and how settled the answer is at the stop."""
    flips: list[int] = []
    ties = []
    later_flips = []
    for chunk in endings(test, limit):
        traces = chunk.traces
        part = slice(len(flips), len(flips) + len(chunk.labels))
        votes, _ = policy.ballots(traces)
        for row in votes[:, policy.warmup :]:
            flips.append(int(np.count_nonzero(np.diff(row[row != NO_VOTE]))))
        stops = test.rules.step_at(result.revealed[part])
        rows = np.arange(len(traces))
        ties.append(traces[rows, stops, MARGIN] < NEAR_TIE)
        later_flips.append(chunk.answers[:, -1] != result.predictions[part])
    return {
        "name": name,
        "settings": settings_of(policy) or {},
        "mean_reward": result.mean_reward,
        "flips_per_image": float(np.mean(flips)),
        "commits_on_near_tie": float(np.concatenate(ties).mean()),
        "answers_that_would_change": float(np.concatenate(later_flips).mean()),
        "mean_revealed": result.mean_revealed,
    }
