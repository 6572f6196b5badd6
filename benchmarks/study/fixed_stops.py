"""The best fixed stop, which is the one baseline of all the study's parts."""

import numpy as np

from revealgym.benchmarks.scoring import statistics
from revealgym.benchmarks.study.records import Gain, PixelCount
from revealgym.benchmarks.study.rows import HELD_OUT, by_rows, by_steps
from revealgym.game import Game
from revealgym.policies import FixedK
from revealgym.policies.methods.fixed_k import sweep_fixed_k
from revealgym.policies.playing import Result, play


def best_pixel_count(game: Game, limit: int | None = None) -> PixelCount:
    """The best fixed number of pixels on the held-out images, and its score on test."""
    splits = [by_steps(game, split) for split in HELD_OUT]
    rewards = [sweep_fixed_k(split, limit).reward for split in splits]
    held_out = np.average(rewards, 0, [split.count(limit) for split in splits])
    pixels = splits[0].rules.revealed.item(held_out.argmax())
    result = stopping_at(pixels, game, limit)
    return {
        "pixels": pixels,
        "held_out_reward": float(held_out.max()),
        "test_reward": result.mean_reward,
        "test_ci95": statistics.mean_interval(result.rewards, result.groups),
    }


def stopping_at(pixels: int, game: Game, limit: int | None) -> Result:
    if game.unit == "row":  # the study has these traces anyway
        test = by_rows(game, "test")
    else:  # its first step is all that is needed
        test = game.on("test", pixels_per_step=pixels or game.rules.total)
    return play({"fixed-k": FixedK(pixels)}, test, limit)["fixed-k"]


def gain_of(result: Result, baseline: Result) -> Gain:
    differences = result.rewards - baseline.rewards
    low, high = statistics.paired_intervals(differences, groups=result.groups).tolist()
    return {"mean": float(differences.mean()), "ci95": (low, high)}
