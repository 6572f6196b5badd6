"""Tune the heuristics by a vectorised search over the traces of a game, usually on "train"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from revealgym.game import Game
from revealgym.observations import FRACTION, TOP
from revealgym.policies.heuristics import ConfidenceThreshold, FixedK, SlidingWindow
from revealgym.policies.offline import correctness, first_reaching, payoffs
from revealgym.policies.temperature import StepTemperature, confidence_of

THRESHOLDS = np.arange(0, 151) / 100
SLOPES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0)
FLOORS = np.arange(0, 20) / 20
# As shares of the episode, so that the grids suit any image and step size.
WINDOW_SHARES = (1 / 400, 1 / 80, 1 / 32, 1 / 14)
VOTE_SHARES = (0.6, 1.0)
WARMUP_SHARES = (0, 1 / 28, 1 / 14, 1 / 7)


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


def calibrate_fixed_k(game: Game, limit: int | None = None) -> FixedK:
    return FixedK(int(game.rules.revealed[sweep_fixed_k(game, limit).best]))


def calibrate_threshold(
    game: Game,
    limit: int | None = None,
    *,
    slopes: Sequence[float] = SLOPES,
    temperature: StepTemperature | None = None,
) -> ConfidenceThreshold:
    """The best threshold and slope. `slopes=[0]` keeps the threshold constant."""
    slope, level = sweep_threshold(game, limit, slopes=slopes, temperature=temperature).best
    threshold = min(float(THRESHOLDS[level]), 1 + slopes[slope])
    return ConfidenceThreshold(threshold, slopes[slope], temperature)


def calibrate_sliding_window(
    game: Game,
    limit: int | None = None,
    *,
    candidates: Sequence[SlidingWindow] | None = None,
    floors: np.ndarray = FLOORS,
) -> SlidingWindow:
    """The best of `candidates` with its best floor. By default: windows × votes × warm-ups."""
    candidates = candidates or window_grid(game.rules.last_step)
    which, floor = sweep_sliding_window(game, candidates, limit, floors=floors).best
    return replace(candidates[which], floor=float(floors[floor]))


def window_grid(steps: int, warmups: Sequence[float] = WARMUP_SHARES) -> list[SlidingWindow]:
    windows = [max(round(share * steps), 1) for share in WINDOW_SHARES]
    grid = {
        (window, max(round(votes * window), 1), round(warmup * steps))
        for window, votes, warmup in product(windows, VOTE_SHARES, warmups)
    }
    return [SlidingWindow(*settings) for settings in sorted(grid)]


def sweep_fixed_k(game: Game, limit: int | None = None) -> Sweep:
    """Outcomes of stopping at each step, shape (steps,)."""
    right = sum(correctness(traces, labels).sum(0) for traces, labels in game.chunks(limit))
    accuracy = np.asarray(right) / game.count(limit)
    return Sweep(payoffs(accuracy[None], game.rules)[0], accuracy, game.rules.revealed)


def sweep_threshold(
    game: Game,
    limit: int | None = None,
    *,
    slopes: Sequence[float] = SLOPES,
    temperature: StepTemperature | None = None,
) -> Sweep:
    """Outcomes of each slope at each of THRESHOLDS, shape (slopes, thresholds)."""
    totals = np.zeros((3, len(slopes), len(THRESHOLDS)))
    for traces, labels in game.chunks(limit):
        correct, confidence = correctness(traces, labels), confidence_of(traces, temperature)
        for row, slope in enumerate(slopes):
            scores = ConfidenceThreshold(0, slope).score(confidence, traces[0, :, FRACTION])
            totals[:, row] += _totals(game, correct, first_reaching(scores, THRESHOLDS))
    return Sweep(*totals / game.count(limit))


def sweep_sliding_window(
    game: Game,
    candidates: Sequence[SlidingWindow],
    limit: int | None = None,
    *,
    floors: np.ndarray = FLOORS,
) -> Sweep:
    """Outcomes of each candidate with each floor in place of its own, (candidates, floors)."""
    totals = np.zeros((3, len(candidates), len(floors)))
    for traces, labels in game.chunks(limit):
        correct, top = correctness(traces, labels), traces[..., TOP].copy()
        ballots, agreeing = {}, {}
        for row, policy in enumerate(candidates):
            voting = policy.margin, policy.hysteresis
            if voting not in ballots:
                ballots[voting] = policy.ballots(traces)
            votes, may_commit = ballots[voting]
            if (voting, policy.window) not in agreeing:
                agreeing[voting, policy.window] = _agreeing(votes, policy.window)
            stable = may_commit & (agreeing[voting, policy.window] >= policy.votes)
            stable[:, : policy.warmup] = False
            scores = top - np.float32(2) * ~stable  # below every floor until it is stable
            totals[:, row] += _totals(game, correct, first_reaching(scores, floors))
    return Sweep(*totals / game.count(limit))


def _agreeing(votes: np.ndarray, window: int) -> np.ndarray:
    """How many of the previous `window` votes equal each step's own."""
    count = np.zeros(votes.shape, np.min_scalar_type(window))
    for lag in range(1, min(window + 1, votes.shape[1])):
        count[:, lag:] += votes[:, lag:] == votes[:, :-lag]
    return count


def _totals(game: Game, correct: np.ndarray, stops: np.ndarray) -> np.ndarray:
    right = np.take_along_axis(correct, stops, 1)
    return np.stack([game.rules.reward(right, stops), right, game.rules.revealed[stops]]).sum(1)
