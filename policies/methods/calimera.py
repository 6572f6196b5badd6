"""CALIMERA (Bilski and Jastrzębska, 2023)."""

from dataclasses import dataclass

import numpy as np

from revealgym._support.formats import Json
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.observations import MARGIN, TOP, probabilities_of, step_of
from revealgym.policies.base import Method, Savable
from revealgym.policies.methods.economy import check_steps
from revealgym.policies.methods.stopping_rule import is_series
from revealgym.policies.offline import fitting_endings
from revealgym.rules import Rules

MOST_CENTRES = 200
MOST_OBSERVATIONS = 2 * 10**6  # examples × steps
RIDGE = 1.0
JITTER = 1e-8  # for each example, since centres may coincide


@dataclass(eq=False)
class Calimera(Savable):
    """Commit when a kernel regression says that waiting gains nothing."""

    centres: np.ndarray  # (steps, centres, classes + 2)
    weights: np.ndarray  # (steps, centres)
    trained_on: Json | None = None
    kind = "calimera"
    memoryless = True

    def __post_init__(self) -> None:
        check_centres(self.centres, self.weights)

    def check(self, game: Game) -> None:
        super().check(game)
        check_steps(self, len(self.weights), game)
        if self.centres.shape[2] != game.rules.classes + 2:
            raise RevealError(f"centres of shape {self.centres.shape} do not fit this game")

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        # Past the deadline that it was fitted for, it meets its last row of zeros, and commits.
        steps = np.minimum(step_of(observations, self.rules), len(self.weights) - 1)
        features, gain = _features(observations, self.rules), np.zeros(len(steps))
        for step in np.unique(steps):
            rows = steps == step
            gain[rows] = _kernel(features[rows], self.centres[step]) @ self.weights[step]
        return (gain <= 0).astype(np.int64)


def fit_calimera(game: Game, limit: int | None = None) -> Calimera:
    """From the last step to the first, regress what waiting is expected to gain over stopping.

    This is kernel ridge regression, and beyond MOST_CENTRES examples Nyström's approximation.
    """
    rules, endings = game.rules, fitting_endings(game, limit)
    most = max(MOST_OBSERVATIONS // (rules.last_step + 1), MOST_CENTRES)
    rows = np.random.default_rng(0).permutation(len(endings.labels))[:most]
    features = _features(endings.traces[rows].swapaxes(0, 1), rules)
    payoffs = endings.payoffs(smoothing=1)[rows]
    centres = np.ascontiguousarray(features[:, :MOST_CENTRES])
    weights, size = np.zeros(centres.shape[:2]), centres.shape[1]
    value = payoffs[:, -1]  # what each example expects from the next step on
    for step in reversed(range(rules.last_step)):
        kernel, payoff = _kernel(features[step], centres[step]), payoffs[:, step]
        gram = kernel.T @ kernel + RIDGE * kernel[:size] + JITTER * len(rows) * np.eye(size)
        weights[step] = np.linalg.solve(gram, kernel.T @ (value - payoff))
        value = np.where(kernel @ weights[step] <= 0, payoff, value)
    return Calimera(centres, weights, game.signature)


def _features(observations: np.ndarray, rules: Rules) -> np.ndarray:
    parts = probabilities_of(observations, rules), observations[..., [MARGIN, TOP]]
    return np.concatenate(parts, -1)


def _kernel(features: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return rbf(features, centres, 1 / centres.shape[1])


def rbf(points: np.ndarray, centres: np.ndarray, gamma: float) -> np.ndarray:
    """exp(−gamma × the squared distance), (points, centres)."""
    points, centres = points.astype(np.float64), centres.astype(np.float64)
    exponent = points @ (2 * gamma * centres.T)
    exponent -= gamma * (points**2).sum(1, keepdims=True)
    exponent -= gamma * (centres**2).sum(1)
    return np.exp(exponent, out=exponent)


def check_centres(centres: np.ndarray, weights: np.ndarray) -> None:
    if centres.ndim != 3 or not centres.size or weights.shape != centres.shape[:2]:
        raise RevealError(
            f"centres of shape {centres.shape} do not fit weights of shape {weights.shape}"
        )


METHODS = [Method("calimera", Calimera, fit_calimera, by_default=is_series)]
