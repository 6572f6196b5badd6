"""What fitting reads: whole traces, and what ending at each of their steps would pay."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from revealgym.game import Game
from revealgym.rules import Rules

BLOCK = 2**15  # endings paid at a time, which keeps them in the processor's cache
THREADS = 2  # of a sweep; each holds a chunk of traces
FITTING_BYTES = 8 * 10**8  # methods that need all their traces at once use no more than this


@dataclass(frozen=True)
class Endings:
    """Every way in which some examples' episodes can end. Arrays are (examples, steps, ...)."""

    rules: Rules
    traces: np.ndarray
    top: np.ndarray  # the most probable class
    answers: np.ndarray
    labels: np.ndarray  # (examples,)
    lasts: np.ndarray | None = None  # each one's last step, if some end early

    @classmethod
    def of(cls, game: Game, part: np.ndarray, remember: bool = True) -> "Endings":
        traces, top = game.store.read(part, remember)
        traces, answers = game.timed(traces, top)
        lasts = None if game.lengths is None else game.lengths[part, None]
        ends = cls(game.rules, traces, top[:, : traces.shape[1]], answers, game.labels[part], lasts)
        return replace(ends, answers=ends.held(answers))

    def reached(self, steps: np.ndarray) -> np.ndarray:
        """The steps (examples, ...) at which episodes end, when a rule would stop at `steps`."""
        return steps if self.lasts is None else np.minimum(steps, self.lasts)

    def held(self, values: np.ndarray) -> np.ndarray:
        """Values by step, which stay as they were once an episode has ended."""
        if self.lasts is None:
            return values
        return np.take_along_axis(values, self.reached(np.arange(values.shape[1])), 1)

    def running(self, step: int) -> np.ndarray:
        """Which examples leave a choice at this step."""
        return np.ones(len(self.labels), bool) if self.lasts is None else self.lasts[:, 0] > step

    @cached_property
    def correct(self) -> np.ndarray:
        return self.answers == self.labels[:, None]

    def payoffs(self, smoothing: float = 0.0) -> np.ndarray:
        """The pay, with the expected pay in its place to the share `smoothing`.

        For a calibrated classifier the mean is the same, and the noise of the labels is gone.
        """
        rules = self.rules
        paid = np.empty(self.answers.shape)
        size = max(BLOCK // len(rules.revealed), 1)
        for start in range(0, len(paid), size):
            rows = slice(start, start + size)
            paid[rows] = self._pay(rows, self.answers[rows], rules.revealed)
        if not smoothing:
            return self.held(paid)
        expected = rules.per_trace(rules.expected_reward, self.traces)
        return self.held((1 - smoothing) * paid + smoothing * expected)

    def totals(self, stops: np.ndarray) -> np.ndarray:
        """Summed pay, right answers and prices paid for each column of `stops`, (3, columns)."""
        answers = np.take_along_axis(self.answers, stops, 1)
        labels = self.labels[:, None]
        seen = self.rules.revealed[self.reached(stops)]
        paid = np.broadcast_to(self._pay(slice(None), answers, seen), answers.shape)
        return np.stack([paid.sum(0, np.float64), (answers == labels).sum(0), seen.sum(0)])

    def _pay(self, rows: slice, answers: np.ndarray, seen: np.ndarray) -> np.ndarray:
        return self.rules.pay(self.labels[rows, None], answers.astype(np.int64), seen)


def usual_smoothing(rules: Rules) -> float:
    """Where mistakes cost unequally, a few expensive ones make the reward noisy."""
    return 0.0 if rules.reward.answers_top else 0.8


def endings(game: Game, limit: int | None = None) -> Iterator[Endings]:
    """The examples that `limit` leaves, in order and within bounded memory."""
    indices = game.sample(limit)
    for part in game.store.parts(indices):
        yield Endings.of(game, part, game.store.remembers(len(indices)))


def fitting_limit(game: Game, limit: int | None) -> int:
    """As many examples as FITTING_BYTES allows at once."""
    return min(game.count(limit), max(FITTING_BYTES // game.store.trace_bytes, 1))


def fitting_endings(game: Game, limit: int | None) -> Endings:
    return Endings.of(game, game.sample(fitting_limit(game, limit)))


def first_stop(commits: np.ndarray) -> np.ndarray:
    """The first step at which each row of (examples, steps) commits, or else the last."""
    first = commits.argmax(1)
    return np.where(commits[np.arange(len(first)), first], first, commits.shape[1] - 1)


def first_reaching(scores: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The first step at which each example's score reaches each level, (examples, levels).

    The last step, if it never does.
    """
    best_so_far = np.maximum.accumulate(scores[:, :-1], axis=1)
    levels = levels.astype(scores.dtype)
    return np.array([row.searchsorted(levels) for row in best_so_far])


@dataclass(frozen=True)
class Sweep:
    """Mean outcomes over a grid of settings. All three arrays have the grid's shape."""

    reward: np.ndarray
    accuracy: np.ndarray
    revealed: np.ndarray

    @property
    def best(self) -> tuple[int, ...]:
        """The index of the highest reward; the first, on a tie."""
        return tuple(map(int, np.unravel_index(self.reward.argmax(), self.reward.shape)))


def sweep(game: Game, limit: int | None, stops: Callable[[Endings], Iterable[np.ndarray]]) -> Sweep:
    """`stops` gives, for each row of a grid, the steps (examples, columns) at which it ends."""

    def totals_of(chunk: Endings) -> np.ndarray:
        return np.stack([chunk.totals(row) for row in stops(chunk)], 1)

    # NumPy frees the interpreter's lock here. The sums keep their order, and so their rounding.
    with ThreadPoolExecutor(THREADS) as pool:
        chunks = endings(game, limit)
        totals = np.zeros(())
        while some := list(islice(chunks, THREADS)):
            totals = sum(pool.map(totals_of, some), totals)
    return Sweep(*totals / game.count(limit))
