"""Tune a rule that commits once a score reaches a level. The levels come from the scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

EXACT_CELLS = 2**15  # with more scores than this, levels lie on a fine grid, which spares a sort
GRID = 2**20  # levels
SAMPLED_CELLS = 2**20  # of the examples that a broad search reads
REFINEMENTS = 3
MANY_EXAMPLES = 256


@dataclass(frozen=True)
class Stops:
    """What waiting gains along some examples' paths. Scores are arrays (steps, examples)."""

    at_once: np.ndarray  # each example's pay before the first step
    gains: np.ndarray  # (steps - 1, examples): what each step adds to it

    @classmethod
    def of(cls, payoffs: np.ndarray) -> Self:
        """From the pay of each ending, (examples, steps)."""
        return cls(payoffs[:, 0].copy(), np.ascontiguousarray(np.diff(payoffs).T))

    @property
    def sample(self) -> slice:
        """Enough of the examples for a broad search."""
        return slice(None, None, self.gains.size // SAMPLED_CELLS + 1)

    def best_level(
        self,
        scores: np.ndarray,
        highest: float,
        examples: slice = slice(None),
        levels: np.ndarray | None = None,
    ) -> tuple[float, float]:
        """The mean reward of the best level from 0 to `highest`, and that level.

        An example takes a step if no score so far has reached the level. So the reward of every
        level is a running sum of the gains, in the order of those highest scores.
        """
        gains = self.gains[:, examples]
        best = _running_maximum(scores[:-1])
        if levels is not None:
            tried = np.unique(levels.astype(np.float32))
        elif best.size <= EXACT_CELLS:
            tried = np.union1d(best.clip(0, highest), np.array([0, highest], np.float32))
        else:
            return self._on_a_grid(best, gains, highest, examples)
        passed = tried.searchsorted(best.ravel(), "right")
        totals = np.bincount(passed, gains.ravel(), len(tried))[: len(tried)].cumsum()
        reward, low, high = self._plateau(totals, examples)
        if levels is not None:
            return reward, float(levels[levels.astype(np.float32) == tried[low]][0])
        return reward, _round_between(tried[low - 1] if low else 0, tried[high], highest)

    def _on_a_grid(
        self, best: np.ndarray, gains: np.ndarray, highest: float, examples: slice
    ) -> tuple[float, float]:
        scale = GRID / 2 ** np.ceil(np.log2(highest))  # a power of two rounds no score
        count = int(highest * scale) + 1
        passed = (best * np.float32(scale) + np.float32(1)).clip(0, count).astype(np.intp)
        totals = np.bincount(passed.ravel(), gains.ravel(), count)[:count].cumsum()
        reward, low, high = self._plateau(totals, examples)
        return reward, _round_between(low / scale, high / scale, highest)

    def _plateau(self, totals: np.ndarray, examples: slice) -> tuple[float, int, int]:
        """The best mean reward, and the first and the last of the neighbours that earn it."""
        at_once = self.at_once[examples]
        is_best = totals >= totals.max() - 1e-9 * np.ptp(totals)
        low = int(is_best.argmax())
        high = low + int(np.append(is_best[low:], False).argmin()) - 1
        return float((at_once.sum() + totals[low]) / len(at_once)), low, high


def _running_maximum(scores: np.ndarray) -> np.ndarray:
    if scores.shape[1] < MANY_EXAMPLES:
        return np.maximum.accumulate(scores)
    best = np.array(scores, order="C")
    for before, now in pairwise(best):  # NumPy's own walks down one column at a time
        np.maximum(before, now, out=now)
    return best


def _round_between(low: float, high: float, highest: float) -> float:
    """A level with few digits near the middle, since new scores may fall on either side."""
    middle = (float(low) + float(high)) / 2
    for digits in range(1, 10):
        level = round(middle, digits)
        if abs(level - middle) < (high - low) / 4 and np.float32(level) > low:
            return min(level, highest)
    return min(float(high), highest)


def best_setting(
    stops: Stops, grid: Sequence[float], tuned: Callable[[float, slice], tuple[float, float]]
) -> tuple[float, float]:
    """The best of a rule's other setting, and its level: on a rising grid, and then in between.

    `tuned` gives the reward and the level of a setting on some of the examples.
    """
    sampled = [tuned(setting, stops.sample) for setting in grid]
    found = dict(zip(grid, sampled, strict=True))
    if stops.sample.step > 1:
        leaders = sorted(found, key=lambda setting: -found[setting][0])[:3]
        found = {setting: tuned(setting, slice(None)) for setting in sorted(leaders)}
    tried = list(grid)
    for _ in range(REFINEMENTS):
        place = tried.index(max(found, key=lambda setting: found[setting][0]))
        for other in tried[max(place - 1, 0) : place + 2]:
            between = round((tried[place] + other) / 2, 6)
            if between not in found:
                found[between] = tuned(between, slice(None))
        tried = sorted({*tried, *found})
    best = max(found, key=lambda setting: found[setting][0])
    return best, found[best][1]
