"""ECONOMY-gamma (Achenchabe, Bondu, Cornuéjols and Dachraoui, 2021)."""

from dataclasses import dataclass

import numpy as np

from revealgym._support.formats import Json
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.observations import TOP
from revealgym.policies.base import Method
from revealgym.policies.methods.per_step import PerStep
from revealgym.policies.offline import first_stop, fitting_endings
from revealgym.rewards import TIE

BINS = (*range(1, 11), 14, 20, 32, 64)
LEAST_IN_A_BIN = 30  # examples, for more than ten bins
FOLDS = 3


@dataclass(eq=False)
class Economy(PerStep):
    """Commit when no later step is expected to pay more, given the bin of a probability.

    Args:
        edges: Where each bin but the first begins, (steps, bins − 1).
        gains: The best later step's expected reward minus this step's, (steps, bins).
        trained_on: The signature of the game that it was fitted to, which another game is checked
            against.
        binned: The entry of an observation that falls in bins. It is the top probability or, with
            two classes, that of the second.
    """

    edges: np.ndarray
    gains: np.ndarray
    trained_on: Json | None = None
    binned: int = TOP
    kind = "economy"
    memoryless = True

    def __post_init__(self) -> None:
        check_integer("binned", self.binned, TOP, 1)
        edges = self.edges.shape
        gains = self.gains.shape
        if len(gains) != 2 or not self.gains.size or edges != (gains[0], gains[1] - 1):
            raise RevealError(f"edges of shape {edges} do not fit gains of shape {gains}")

    @property
    def steps(self) -> int:
        return len(self.gains)

    def act(self, observations: np.ndarray) -> np.ndarray:
        step = self.rows_for(observations)
        bins = _bins(observations[:, self.binned], self.edges[step])
        return (self.gains[step, bins] <= 0).astype(np.int64)


def fit_economy(game: Game, limit: int | None = None) -> Economy:
    """Fit a Markov chain over quantile bins, whose number is chosen by cross-validation.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.

    Returns:
        The fitted policy.
    """
    endings = fitting_endings(game, limit)
    binned = 1 if game.rules.classes == 2 else TOP
    tops = endings.traces[..., binned].copy()
    payoffs = endings.payoffs()
    folds = np.random.default_rng(0).permutation(len(tops)) % FOLDS
    steps = np.arange(tops.shape[1])

    def held_out_pay(bins: int) -> float:
        total = 0.0
        for held in folds == np.arange(FOLDS)[:, None]:
            edges, gains = _chain(tops[~held], payoffs[~held], bins)
            stops = first_stop(gains[steps, _bins(tops[held], edges)] <= 0)
            total += payoffs[np.flatnonzero(held), stops].sum()
        return total

    counts = [count for count in BINS if count <= max(10, len(tops) // LEAST_IN_A_BIN)]
    best = max(counts, key=held_out_pay) if len(tops) >= FOLDS else 1
    return Economy(*_chain(tops, payoffs, best), game.provenance, binned)


def _chain(tops: np.ndarray, payoffs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The edges and gains of `count` bins. A bin's mean pay is its confusion matrix, priced."""
    ordered = np.sort(tops.T)
    edges = ordered[:, np.arange(1, count) * len(tops) // count]
    edges = np.where(edges > ordered[:, :1], edges, np.float32(0))  # none falls in an empty bin
    bins = _bins(tops, edges).T.copy()
    gains = np.zeros((len(edges), count))
    ahead = np.empty((count, 0))  # from each bin, the expected pay at each step to come
    for step in reversed(range(len(edges))):
        sizes = np.maximum(np.bincount(bins[step], minlength=count), 1)
        now = np.bincount(bins[step], payoffs[:, step], count) / sizes
        if ahead.size:
            moves = np.bincount(bins[step] * count + bins[step + 1], minlength=count**2)
            ahead = moves.reshape(count, count) / sizes[:, None] @ ahead
            gains[step] = ahead.max(1) - now - TIE * np.abs(now)
        ahead = np.column_stack([now, ahead])
    return np.ascontiguousarray(edges), gains


def _bins(tops: np.ndarray, edges: np.ndarray) -> np.ndarray:
    bins = np.zeros(tops.shape, np.int16)
    for edge in edges.T.copy():
        bins += tops >= edge
    return bins


METHODS = [
    Method(
        "economy",
        "stops when no later step is expected to pay more (ECONOMY)",
        Economy,
        fit_economy,
        by_default=lambda game: False,
    )
]
