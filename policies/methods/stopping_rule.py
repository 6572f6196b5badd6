"""A linear stopping rule (Mori, Mendiburu, Dasgupta and Lozano, 2018)."""

from dataclasses import dataclass

import numpy as np

from revealgym.errors import check_number
from revealgym.game import Game
from revealgym.observations import FRACTION, MARGIN, TOP, step_of
from revealgym.policies.base import Method, Savable
from revealgym.policies.methods.levels import Stops, best_setting
from revealgym.policies.offline import fitting_endings
from revealgym.rules import Rules

DIRECTIONS = np.arange(33) / 32  # of the weights (top, margin), in turns


@dataclass
class StoppingRule(Savable):
    """Commit once `top` × p₁ + `margin` × (p₁ − p₂) + `seen` × the share seen is positive.

    It always takes the first step, or else any positive `top` would commit before it. It also
    takes every next step that is free of charge.

    Args:
        top: The weight of the top probability p₁, from −1 to 1.
        margin: The weight of its lead over the second, p₂.
        seen: The weight of the share that was seen.
    """

    top: float
    margin: float
    seen: float
    kind = "stopping-rule"
    memoryless = True

    def __post_init__(self) -> None:
        for name in ("top", "margin", "seen"):
            setattr(self, name, check_number(name, getattr(self, name), -1, 1))

    def act(self, observations: np.ndarray) -> np.ndarray:
        confidence = self.top * observations[..., TOP] + self.margin * observations[..., MARGIN]
        fraction = observations[..., FRACTION]
        may_stop = fraction > 0
        if self._rules is not None:
            may_stop = _may_stop(self.rules)[step_of(observations, self.rules)]
        return (may_stop & (confidence > -self.seen * fraction)).astype(np.int64)


def fit_stopping_rule(game: Game, limit: int | None = None) -> StoppingRule:
    """Find the three weights that earn the most.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.

    Returns:
        The fitted policy.
    """
    endings = fitting_endings(game, limit)
    stops = Stops.of(endings.payoffs())
    tops, margins = (np.ascontiguousarray(endings.traces[..., at].T) for at in (TOP, MARGIN))
    fraction = endings.traces[0, :, FRACTION, None]
    may_stop = _may_stop(game.rules)[: len(fraction), None]

    def tuned(direction: float, examples: slice) -> tuple[float, float]:
        """The rule bounds confidence over share seen. As an angle, that ratio has a range."""
        top, margin = _weights(direction)
        confidence = top * tops[:, examples] + margin * margins[:, examples]
        angles = np.arctan2(confidence, fraction) / np.float32(np.pi) + np.float32(0.5)
        return stops.best_level(np.where(may_stop, angles, np.float32(-1)), 1, examples)

    direction, level = best_setting(stops, DIRECTIONS.tolist(), tuned)
    angle = np.pi * (level - 0.5)
    weights = np.array([*np.multiply(_weights(direction), np.cos(angle)), -np.sin(angle)])
    return StoppingRule(*(weights / np.abs(weights).max()).tolist()).tuned_for(game)


def _weights(direction: float) -> tuple[float, float]:
    angle = 2 * np.pi * direction
    return round(float(np.cos(angle)), 9), round(float(np.sin(angle)), 9)


def _may_stop(rules: Rules) -> np.ndarray:
    """After each number of waits."""
    may_stop = np.append(np.diff(rules.untimed) > 0, True)
    may_stop[0] = False
    return may_stop


METHODS = [
    Method(
        "stopping-rule",
        "weighs the top probability, its lead and the time (Mori and others)",
        StoppingRule,
        fit_stopping_rule,
        by_default=lambda game: False,
    )
]
