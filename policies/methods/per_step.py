"""What the methods share that fit a rule of their own for each step."""

from abc import abstractmethod

import numpy as np

from revealgym.errors import RevealError
from revealgym.observations import step_of
from revealgym.policies.base import Savable
from revealgym.policies.interfaces import Interface
from revealgym.spec import GameSpec


class PerStep(Savable):
    """Its arrays have a row for each step. The last row commits."""

    @property
    @abstractmethod
    def steps(self) -> int: ...

    def fits(self, game: GameSpec) -> bool:
        """Whether its arrays suit the game's observations."""
        return True

    def check(self, game: GameSpec, given: Interface | None = None) -> None:
        super().check(game)
        is_own = self.trained_on and not self.differences(game)
        if not self.fits(game) or (is_own and self.steps != game.rules.last_step + 1):
            shapes = ", ".join(f"{name} {each.shape}" for name, each in self.state()[1].items())
            raise RevealError(f"the policy's {self.steps} steps ({shapes}) do not fit this game")

    def rows_for(self, observations: np.ndarray) -> np.ndarray:
        """Past the deadline that it was fitted for, it meets its last row."""
        return np.minimum(step_of(observations, self.rules), self.steps - 1)


class KernelPerStep(PerStep):
    """Each step weighs the Gaussian kernels around some centres."""

    centres: np.ndarray  # (steps, centres, features)
    weights: np.ndarray  # (steps, centres)
    extra_features: int  # beside the probabilities

    def __post_init__(self) -> None:
        centres = self.centres.shape
        weights = self.weights.shape
        if len(centres) != 3 or not self.centres.size or weights != centres[:2]:
            raise RevealError(f"centres of shape {centres} do not fit weights of shape {weights}")

    @property
    def steps(self) -> int:
        return len(self.weights)

    def fits(self, game: GameSpec) -> bool:
        return self.centres.shape[2] == game.rules.classes + self.extra_features


def rbf(points: np.ndarray, centres: np.ndarray, gamma: float) -> np.ndarray:
    """exp(−gamma × the squared distance), (points, centres)."""
    points = points.astype(np.float64)
    centres = centres.astype(np.float64)
    exponent = points @ (2 * gamma * centres.T)
    exponent -= gamma * (points**2).sum(1, keepdims=True)
    exponent -= gamma * (centres**2).sum(1)
    return np.exp(exponent, out=exponent)
