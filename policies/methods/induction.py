"""Backward induction with a regressed value of waiting (Longstaff and Schwartz, 2001)."""

from dataclasses import dataclass

import numpy as np

from revealgym._support.formats import Json
from revealgym.errors import RevealError, check_number
from revealgym.game import Game
from revealgym.observations import (
    ENTROPY,
    FEATURES,
    HELD,
    MARGIN,
    TOP,
    with_risk,
    without_unit_mask,
)
from revealgym.policies.base import Method
from revealgym.policies.methods.per_step import PerStep
from revealgym.policies.offline import fitting_endings, usual_smoothing
from revealgym.rules import Rules
from revealgym.spec import GameSpec

MOST_CLASSES = 100  # with more, they share their coefficients, as each has few examples


@dataclass(eq=False)
class BackwardInduction(PerStep):
    """Commit when a regression for this step expects no gain from waiting.

    Args:
        weights: The coefficients, (steps, basis functions).
        trained_on: The signature of the game that it was fitted to, which another game is checked
            against.
        reads_risk: Whether the basis includes the expected cost of answering now.
    """

    weights: np.ndarray
    trained_on: Json | None = None
    reads_risk: bool = False
    kind = "backward-induction"
    memoryless = True

    def __post_init__(self) -> None:
        if self.weights.ndim != 2:
            raise RevealError(f"weights must have two axes, not shape {self.weights.shape}")

    @property
    def steps(self) -> int:
        return len(self.weights)

    def fits(self, game: GameSpec) -> bool:
        blank = np.zeros((1, game.rules.classes + FEATURES), np.float32)
        return self.weights.shape[1] == len(_basis(blank, game.rules, self.reads_risk))

    def act(self, observations: np.ndarray) -> np.ndarray:
        weights = self.weights[self.rows_for(observations)]
        basis = _basis(without_unit_mask(observations, self.rules), self.rules, self.reads_risk)
        return (np.einsum("bn,nb->n", basis, weights) <= 0).astype(np.int64)


def fit_backward_induction(
    game: Game, limit: int | None = None, *, smoothing: float | None = None, ridge: float = 1.0
) -> BackwardInduction:
    """From the last step to the first, regress what waiting went on to gain over stopping.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        smoothing: The share of the reward that is the expected reward, by the classifier's
            probabilities, in place of the real one. By default 0, or 0.8 where mistakes cost
            unequally.
        ridge: The penalty on the squared coefficients.

    Returns:
        The fitted policy.
    """
    from threadpoolctl import threadpool_limits  # a deployed policy does without it

    if smoothing is None:
        smoothing = usual_smoothing(game.rules)
    check_number("smoothing", smoothing, 0, 1)
    endings = fitting_endings(game, limit)
    traces = endings.traces
    payoffs = endings.payoffs(smoothing)
    value = payoffs[:, -1]  # what each example earns from the next step on
    reads_risk = not game.rules.reward.answers_top  # or else the top probability says the same
    is_tied = game.rules.classes > MOST_CLASSES
    size = len(_basis(traces[:1, 0], game.rules, reads_risk, is_tied))
    weights = np.zeros((game.rules.last_step + 1, size), np.float32)
    with threadpool_limits(1):  # threads only get in each other's way on such thin matrices
        for step in reversed(range(game.rules.last_step)):
            observations = traces[:, step].copy()
            basis = _basis(observations, game.rules, reads_risk, is_tied).astype(np.float64)
            basis *= endings.running(step)
            payoff = payoffs[:, step]
            gram = basis @ basis.T + ridge * np.eye(size)
            weights[step] = np.linalg.solve(gram, basis @ (value - payoff))
            value = np.where(weights[step] @ basis <= 0, payoff, value)
    if is_tied:
        weights = np.c_[weights[:, :3].repeat(game.rules.classes, 1), weights[:, 3:]]
    return BackwardInduction(weights, game.provenance, reads_risk)


def _basis(
    observations: np.ndarray, rules: Rules, reads_risk: bool, is_tied: bool = False
) -> np.ndarray:
    """(basis functions, examples). The probabilities sum to 1, so they include a constant."""
    columns = np.ascontiguousarray(observations.T)
    by_class = columns[:-FEATURES]
    top = columns[TOP]
    shape = [top, top * top, top * top * top, columns[MARGIN], columns[ENTROPY], columns[HELD]]
    if reads_risk:
        risk = with_risk(observations, rules)[:, -1]
        shape += [risk, risk * risk, np.sqrt(np.abs(risk))]
    powers = by_class, by_class * by_class, np.sqrt(by_class)
    return np.concatenate([*([each.sum(0)] if is_tied else each for each in powers), shape])


METHODS = [
    Method(
        "backward-induction",
        "stops when a regression expects no gain from waiting",
        BackwardInduction,
        fit_backward_induction,
    )
]
