"""Stop after the same price is paid, whatever it has shown."""

from dataclasses import dataclass

import numpy as np

from revealgym.errors import check_integer, check_number
from revealgym.game import Game
from revealgym.observations import revealed_of
from revealgym.policies.base import Method, Savable
from revealgym.policies.offline import Sweep, endings


@dataclass
class FixedK(Savable):
    """Commit once `k` is paid: for an image, once `k` pixels show."""

    k: float
    kind = "fixed-k"
    memoryless = True

    def __post_init__(self) -> None:
        self.k = (check_number if isinstance(self.k, float) else check_integer)("k", self.k, 0)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        return (revealed_of(observations, self.rules) >= self.k - self.rules.slack).astype(np.int64)


def calibrate_fixed_k(game: Game, limit: int | None = None) -> FixedK:
    return FixedK(game.rules.revealed[sweep_fixed_k(game, limit).best].item()).tuned_for(game)


def sweep_fixed_k(game: Game, limit: int | None = None) -> Sweep:
    """Outcomes of stopping at each step, shape (steps,)."""
    totals = [(each.payoffs().sum(0), each.correct.sum(0)) for each in endings(game, limit)]
    (reward, accuracy), seen = np.sum(totals, 0) / game.count(limit), game.rules.revealed
    if game.lengths is not None:
        seen = np.minimum(seen, game.rules.untimed[game.lengths[game.sample(limit)], None]).mean(0)
    return Sweep(reward, accuracy, seen)


METHODS = [
    Method("fixed-k", FixedK, calibrate_fixed_k),
    Method("at-once", FixedK, lambda game, limit: FixedK(0)),
]
