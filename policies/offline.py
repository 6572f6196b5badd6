"""Array functions over whole traces, shared by every method that fits a policy offline."""

import numpy as np

from revealgym.game import Game
from revealgym.observations import TOP, probabilities_of
from revealgym.rules import Rules, predict

FITTING_BYTES = 8 * 10**8  # methods that need all their traces at once use no more than this


def correctness(traces: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether the top class is right, (images, steps)."""
    return predict(probabilities_of(traces)) == labels[:, None]


def payoffs(correct: np.ndarray, rules: Rules) -> np.ndarray:
    """The reward for stopping at each step, (images, steps)."""
    return rules.reward(correct, np.arange(correct.shape[1]))


def smoothed(correct: np.ndarray, observations: np.ndarray, smoothing: float) -> np.ndarray:
    """Let the top probability stand in for "right", to this share.

    For a calibrated classifier the mean is the same, and the noise of the labels is gone.
    """
    return (1 - smoothing) * correct.astype(np.float32) + smoothing * observations[..., TOP]


def first_reaching(scores: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The first step at which each image's score reaches each level, (images, levels).

    The last step, if it never does.
    """
    best_so_far = np.maximum.accumulate(scores[:, :-1], axis=1)
    levels = levels.astype(scores.dtype)
    return np.stack([row.searchsorted(levels) for row in best_so_far])


def fitting_traces(game: Game, limit: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Traces and their correctness, for as many images as FITTING_BYTES allows."""
    count = min(game.count(limit), max(FITTING_BYTES // game.store.observations[0].nbytes, 1))
    game.store.ensure(np.arange(count))
    correct = game.store.predictions[:count] == game.labels[:count, None]
    return game.store.observations[:count], correct
