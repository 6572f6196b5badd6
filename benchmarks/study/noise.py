"""Question 5: how much reward survives changes that a person would hardly see."""

from collections.abc import Callable
from functools import partial

import numpy as np

from revealgym.benchmarks.scoring import corruptions
from revealgym.benchmarks.study import figures
from revealgym.benchmarks.study.parts import Part
from revealgym.benchmarks.study.records import Noise
from revealgym.benchmarks.study.rows import by_rows, changed
from revealgym.game import Game
from revealgym.policies import Policy, calibrate_threshold, fit_best_order
from revealgym.policies.playing import play

DEVIATIONS = (0, 1, 2, 4, 8, 16)  # of Gaussian noise, in grey levels of 255
OTHER_CHANGES = {
    "lift 1": partial(corruptions.lifted, levels=1),
    "lift 8": partial(corruptions.lifted, levels=8),
    "JPEG 75": partial(corruptions.as_jpeg, quality=75),
}


def study_noise(game: Game, limit: int | None = None, split: str = "test") -> Part:
    """The reward on changed images of a rule that was tuned on clean `train` images.

    Args:
        game: It gives the classifier and the data. The rule is `best-order` in a game of patches,
            and a threshold on rows in any other.
        limit: Tune on this many images, and score as many.
        split: The images to change and score.

    Returns:
        The reward at each level of noise, and under a lift and JPEG compression. Its `plot()`
        draws them.
    """
    policy: Policy
    if game.rules.picks:
        train = game.on("train")
        rule = "best-order"
        policy = fit_best_order(train, limit)
    else:
        train = by_rows(game, "train")
        rule = "threshold on rows"
        policy = calibrate_threshold(train, limit)
    scored = train.on(split)

    def reward_under(change: Callable[[np.ndarray], np.ndarray]) -> float:
        return play({rule: policy}, changed(scored, limit, change))[rule].mean_reward

    noises = [partial(corruptions.with_noise, deviation=each) for each in DEVIATIONS]
    found: Noise = {
        "fill": game.classifier.fill,
        "classifier": game.classifier.identity.name,
        "policy": rule,
        "deviations": list(DEVIATIONS),
        "reward": [reward_under(noise) for noise in noises],
        "others": {name: reward_under(change) for name, change in OTHER_CHANGES.items()},
    }
    return Part(found, partial(figures.noise, parts=[found]))
