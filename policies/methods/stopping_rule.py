"""A linear stopping rule (Mori, Mendiburu, Dasgupta and Lozano, 2018)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from revealgym.errors import check_number
from revealgym.game import Game
from revealgym.observations import FRACTION, MARGIN, TOP
from revealgym.policies.base import Method, Savable
from revealgym.policies.offline import Endings, first_stop, sweep

GRID = [fifths / 5 for fifths in range(-5, 6)]


@dataclass
class StoppingRule(Savable):
    """Commit once `top` × p₁ + `margin` × (p₁ − p₂) + `seen` × the share seen is positive.

    It always takes the first step, or else any positive `top` would commit before it.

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

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        confidence = self.top * observations[..., TOP] + self.margin * observations[..., MARGIN]
        return _passes(confidence, self.seen, observations[..., FRACTION]).astype(np.int64)


def fit_stopping_rule(game: Game, limit: int | None = None) -> StoppingRule:
    """Find the three weights, in steps of 0.2, that earn the most.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.

    Returns:
        The fitted policy.
    """
    pairs = list(product(GRID, GRID))

    def stops(chunk: Endings) -> Iterator[np.ndarray]:
        tops = chunk.traces[..., TOP].copy()
        margins = chunk.traces[..., MARGIN].copy()
        fraction = chunk.traces[0, :, FRACTION]
        for top, margin in pairs:
            confidence = top * tops + margin * margins
            yield np.stack([first_stop(_passes(confidence, seen, fraction)) for seen in GRID], 1)

    pair, seen = sweep(game, limit, stops).best
    return StoppingRule(*pairs[pair], GRID[seen]).tuned_for(game)


def _passes(confidence: np.ndarray, seen: float, fraction: np.ndarray) -> np.ndarray:
    return confidence > np.where(fraction > 0, -seen * fraction, np.float32(np.inf))


METHODS = [Method("stopping-rule", StoppingRule, fit_stopping_rule, by_default=lambda game: False)]
