"""CALIMERA (Bilski and Jastrzębska, 2023)."""

from dataclasses import dataclass

import numpy as np

from revealgym._support.formats import Json
from revealgym.game import Game
from revealgym.observations import MARGIN, TOP, probabilities_of
from revealgym.policies.base import Method
from revealgym.policies.methods.per_step import KernelPerStep, rbf
from revealgym.policies.offline import fitting_endings
from revealgym.rules import Rules

MOST_CENTRES = 200
MOST_OBSERVATIONS = 2 * 10**6  # examples × steps
RIDGE = 1.0
JITTER = 1e-8  # for each example, since centres may coincide


@dataclass(eq=False)
class Calimera(KernelPerStep):
    """Commit when a kernel regression says that waiting gains nothing.

    Args:
        centres: The centres of each step's Gaussian kernels, (steps, centres, K + 2).
        weights: Their weights, (steps, centres).
        trained_on: The signature of the game that it was fitted to, which another game is checked
            against.
    """

    centres: np.ndarray
    weights: np.ndarray
    trained_on: Json | None = None
    kind = "calimera"
    memoryless = True
    extra_features = 2

    def act(self, observations: np.ndarray) -> np.ndarray:
        steps = self.rows_for(observations)
        features = _features(observations, self.rules)
        gain = np.zeros(len(steps))
        for step in np.unique(steps):
            rows = steps == step
            gain[rows] = _kernel(features[rows], self.centres[step]) @ self.weights[step]
        return (gain <= 0).astype(np.int64)


def fit_calimera(game: Game, limit: int | None = None) -> Calimera:
    """From the last step to the first, regress what waiting is expected to gain over stopping.

    This is kernel ridge regression, and beyond MOST_CENTRES examples Nyström's approximation.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.

    Returns:
        The fitted policy.
    """
    rules = game.rules
    endings = fitting_endings(game, limit)
    most = max(MOST_OBSERVATIONS // (rules.last_step + 1), MOST_CENTRES)
    rows = np.random.default_rng(0).permutation(len(endings.labels))[:most]
    features = _features(endings.traces[rows].swapaxes(0, 1), rules)
    payoffs = endings.payoffs(smoothing=1)[rows]
    centres = np.ascontiguousarray(features[:, :MOST_CENTRES])
    weights = np.zeros(centres.shape[:2])
    size = centres.shape[1]
    value = payoffs[:, -1]  # what each example expects from the next step on
    for step in reversed(range(rules.last_step)):
        kernel = _kernel(features[step], centres[step])
        payoff = payoffs[:, step]
        penalty = kernel[:size]
        kernel = kernel * endings.running(step)[rows, None]
        gram = kernel.T @ kernel + RIDGE * penalty + JITTER * len(rows) * np.eye(size)
        weights[step] = np.linalg.solve(gram, kernel.T @ (value - payoff))
        value = np.where(kernel @ weights[step] <= 0, payoff, value)
    return Calimera(centres, weights, game.provenance)


def _features(observations: np.ndarray, rules: Rules) -> np.ndarray:
    parts = probabilities_of(observations, rules), observations[..., [MARGIN, TOP]]
    return np.concatenate(parts, -1)


def _kernel(features: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return rbf(features, centres, 1 / centres.shape[1])


METHODS = [
    Method(
        "calimera",
        "stops when a kernel regression expects no gain (CALIMERA)",
        Calimera,
        fit_calimera,
        by_default=lambda game: False,
    )
]
