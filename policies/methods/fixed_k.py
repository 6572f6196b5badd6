"""Stop after the same price is paid, whatever it has shown."""

from dataclasses import dataclass

import numpy as np

from revealgym._support.formats import Json
from revealgym.errors import check_integer, check_number
from revealgym.game import Game
from revealgym.observations import revealed_of, step_of
from revealgym.policies.base import Method, Savable
from revealgym.policies.offline import Sweep, endings


@dataclass
class FixedK(Savable):
    """Commit at the same point of every episode.

    Args:
        k: The price to have paid: for an image, the number of pixels that show.
        units: Also wait until so many units show. Only free ones make that matter.
    """

    k: float
    units: int = 0
    kind = "fixed-k"
    memoryless = True

    def __post_init__(self) -> None:
        self.k = (check_number if isinstance(self.k, float) else check_integer)("k", self.k, 0)
        self.units = check_integer("units", self.units, 0)

    def act(self, observations: np.ndarray) -> np.ndarray:
        is_paid = revealed_of(observations, self.rules) >= self.k * (1 - self.rules.slack)
        if self.units:
            is_paid &= step_of(observations, self.rules) >= self.units
        return is_paid.astype(np.int64)

    def state(self) -> tuple[Json, dict[str, np.ndarray]]:
        return {"k": self.k} | ({"units": self.units} if self.units else {}), {}


def calibrate_fixed_k(game: Game, limit: int | None = None) -> FixedK:
    """Find the one stopping point that earns the most.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.

    Returns:
        The tuned policy.
    """
    (step,) = sweep_fixed_k(game, limit).best
    paid = game.rules.revealed
    tells_its_step = game.rules.step_at(paid[step]) == step
    return FixedK(paid.item(step), 0 if tells_its_step else step).tuned_for(game)


def sweep_fixed_k(game: Game, limit: int | None = None) -> Sweep:
    """Outcomes of stopping at each step, shape (steps,)."""
    totals = [(each.payoffs().sum(0), each.correct.sum(0)) for each in endings(game, limit)]
    (reward, accuracy) = np.sum(totals, 0) / game.count(limit)
    seen = game.rules.revealed
    if game.lengths is not None:
        seen = np.minimum(seen, game.rules.untimed[game.lengths[game.sample(limit)], None]).mean(0)
    return Sweep(reward, accuracy, seen)


METHODS = [
    Method("fixed-k", "stops at one tuned point, whatever it has seen", FixedK, calibrate_fixed_k),
    Method(
        "at-once",
        "answers before anything shows, from the classifier's prior probabilities",
        FixedK,
        lambda game, limit: FixedK(0),
    ),
]
