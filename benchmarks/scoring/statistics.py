"""Statistics as small array functions."""

import math
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtrit

from revealgym.benchmarks.scoring.records import Difference, Row
from revealgym.errors import RevealError

RESAMPLES = 2000
BLOCK = 20
MOST_KEPT = 20_000  # groups, whose resamples take 40 MB
BINS = 15
MANY_MISTAKES = 25  # a sample that varies as much as so many do needs no allowance for rare ones
JOINT_ERROR = 0.025  # half of the 5% is in reserve, as t is only approximate for skewed rewards


def mean_interval(
    values: np.ndarray, groups: np.ndarray | None = None, stake: float = 0, accuracy: float = 0.5
) -> tuple[float, float]:
    """The 95% t-interval of a mean, by the jackknife over groups, allowing for rare mistakes.

    Where each value is a group of its own, that is x̄ ± t(0.975, n − 1) · s / √n.
    """
    groups = _numbered(groups, len(values))
    sizes = np.bincount(groups)
    count = len(sizes)
    without_each = (values.sum() - np.bincount(groups, values)) / (len(values) - sizes)
    error = np.sqrt((count - 1) * without_each.var())
    half = float(stdtrit(count - 1, 0.975) * error)
    below, above = (_allowing(half, stake * share / count) for share in (accuracy, 1 - accuracy))
    return float(values.mean()) - below, float(values.mean()) + above


def _allowing(half: float, effect: float) -> float:
    """Half an interval, widened for an outcome that moves the mean by `effect` each time.

    A sample often lacks a rare outcome, and then looks certain. This is Wilson's bound on the
    count of that outcome, and it fades as the sample varies more than a few such outcomes would.
    """
    if not effect:
        return half
    z = ndtri(0.975)
    mistakes = (half / z / effect) ** 2
    shift = effect * z**2 / 2 * max(1 - (mistakes / MANY_MISTAKES) ** 2, 0)
    return float(shift + np.hypot(half, shift))


def _with_rare_outcomes(draws: np.ndarray, effect: float) -> np.ndarray:
    """Draws of a mean, with as much noise added as `_allowing` asks for."""
    half = float(np.ptp(interval_of(draws))) / 2
    wanted = _allowing(half, effect)
    if wanted == half:
        return draws
    quantiles = ndtri((np.arange(len(draws)) + 0.5) / len(draws)) / ndtri(0.975)
    return draws + (wanted - half) * quantiles[draws.argsort(kind="stable").argsort()]


def paired_intervals(
    differences: np.ndarray,
    seed: int = 0,
    *,
    groups: np.ndarray | None = None,
    stake: float | None = None,
) -> np.ndarray:
    """95% bootstrap intervals of mean differences.

    Every row is resampled with the same examples, so an interval never depends on the other rows.

    Args:
        differences: One policy's rewards minus another's, with shape (..., examples).
        seed: Seeds the resampling.
        groups: The `groups` of a `Result`. Examples that share a number are resampled together.
        stake: What one mistake loses. Where mistakes are rare, the interval allows for those that
            the sample lacks. By default, it is read from a difference that lies far out, if any.

    Returns:
        An array (..., 2) of low and high ends.
    """
    rows = np.reshape(differences, (-1, np.shape(differences)[-1]))
    count = _numbered(groups, rows.shape[1]).max() + 1
    intervals = []
    for row, draws in zip(rows, resampled_means(rows, seed, groups), strict=True):
        loss = _outlier_in(row) if stake is None else stake
        intervals.append(interval_of(_with_rare_outcomes(draws, loss / count)))
    return np.reshape(intervals, (*np.shape(differences)[:-1], 2))


def _outlier_in(values: np.ndarray) -> float:
    distances = np.abs(values - np.median(values))
    return float(distances.max()) if distances.max() > 8 * np.quantile(distances, 0.8) else 0.0


def resampled_means(
    values: np.ndarray, seed: int = 0, groups: np.ndarray | None = None
) -> np.ndarray:
    """The means (..., RESAMPLES) of values (..., examples), over the same resamples of groups."""
    groups = _numbered(groups, values.shape[-1])
    count = groups.max() + 1
    resamples = _kept_resamples if count <= MOST_KEPT else _resamples
    blocks = []
    for times_drawn in resamples(count, seed):
        weights = times_drawn.take(groups, 0).astype(float)
        blocks.append(values @ weights / weights.sum(0))
    mean = values.mean(-1, keepdims=True)
    return mean + _widening(count) * (np.concatenate(blocks, -1) - mean)


def _resamples(count: int, seed: int) -> Iterator[np.ndarray]:
    """How often each group is drawn, in blocks (groups, BLOCK)."""
    random = np.random.default_rng(seed)
    for _ in range(RESAMPLES // BLOCK):
        draws = [random.integers(count, size=count) for _ in range(BLOCK)]
        yield np.stack([np.bincount(each, minlength=count).astype(np.uint8) for each in draws], 1)


@lru_cache(maxsize=1)
def _kept_resamples(count: int, seed: int) -> list[np.ndarray]:
    """A sweep resamples the same examples at each of its settings."""
    return list(_resamples(count, seed))


def over_seeds(means: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """Resample the seeds of `resampled_means` (seeds, RESAMPLES) too, as rliable does its runs."""
    seeds = len(means)
    average = means.mean(0)
    if seeds == 1:
        return average
    drawn = np.take_along_axis(means, picks, 0).mean(0)
    return average + _widening(seeds) * (drawn - average)


def _widening(count: int) -> float:
    """A bootstrap of few values is too narrow. This factor makes it as wide as a t-interval."""
    return float(np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.975) / ndtri(0.975))


def _numbered(groups: np.ndarray | None, count: int) -> np.ndarray:
    numbers = np.arange(count) if groups is None else np.unique(groups, return_inverse=True)[1]
    if len(numbers) != count:
        raise RevealError(f"there are {count:,} values, and groups for {len(numbers):,}")
    if numbers.max() == 0:
        raise RevealError(
            "an interval needs two independent examples or groups, and there is one: score more, "
            "or call evaluate, which gives the mean alone"
        )
    return numbers


def interval_of(draws: np.ndarray) -> np.ndarray:
    return np.moveaxis(np.quantile(draws, [0.025, 0.975], axis=-1), 0, -1)


class Resampling:
    """Rewards (seeds, examples) by name, resampled together so that differences pair by example."""

    def __init__(
        self,
        rewards: Mapping[str, np.ndarray],
        seed: int = 0,
        groups: np.ndarray | None = None,
        rows: Mapping[str, Row] | None = None,
    ) -> None:
        """The `rows` tell what is at stake, and which of them hold the same seeds."""
        stacked = np.concatenate(list(rewards.values()))
        self._rewards = rewards
        self._rows = rows or {}
        self._groups = _numbered(groups, stacked.shape[1])
        self.groups = int(self._groups.max()) + 1
        means = resampled_means(stacked, seed, self._groups)
        ends = np.cumsum([len(each) for each in rewards.values()])
        random = np.random.default_rng([seed, 1])
        drawn: dict[Hashable, np.ndarray] = {}
        self._draws = {}
        for name, each in zip(rewards, np.split(means, ends[:-1]), strict=True):
            key = self._rows[name].origin if rows else name, len(each)
            if key not in drawn:
                drawn[key] = random.integers(len(each), size=each.shape)
            self._draws[name] = over_seeds(each, drawn[key])

    def interval(self, name: str) -> tuple[float, float]:
        row = self._rows.get(name)
        stake, accuracy = (row.stake, row.accuracy) if row else (0, 0)
        if len(self._rewards[name]) == 1:
            return mean_interval(self._rewards[name][0], self._groups, stake, accuracy)
        draws = _with_rare_outcomes(self._draws[name], stake / self.groups)
        return tuple(interval_of(draws).tolist())

    def difference(self, name: str, other: str, simultaneous: bool = False) -> Difference:
        """The paired difference of two rows.

        A `simultaneous` interval holds together with those of all other pairs, by Bonferroni's
        rule. So `other` may then be the row that came out best.
        """
        gaps = self._gaps(name, other, simultaneous)
        interval = interval_of(gaps)
        mean = self._mean_gap(name, other)
        if simultaneous:  # its far tails are those of a t-distribution
            interval = mean + ndtri(0.975) * gaps.std() * np.array([-1, 1])
        low, high = interval.round(10).tolist()  # so that two equal rows differ by exactly 0
        return Difference(mean, (low, high), low <= 0 <= high)

    def chance_better(self, name: str, other: str, simultaneous: bool = False) -> float:
        """The share of the draws behind `difference` in which `name` leads. A tie counts half."""
        gaps = self._gaps(name, other, simultaneous).round(10)
        return float((np.sign(gaps).mean() + 1) / 2)

    def _gaps(self, name: str, other: str, simultaneous: bool) -> np.ndarray:
        gaps = self._draws[name] - self._draws[other]
        gaps = _with_rare_outcomes(gaps, self._stake_between(name, other) / self.groups)
        if not simultaneous:
            return gaps
        pairs = max(math.comb(len(self._rewards), 2), 2)
        freedom = self.groups - 1
        stretch = stdtrit(freedom, 1 - JOINT_ERROR / 2 / pairs) / stdtrit(freedom, 0.975)
        mean = self._mean_gap(name, other)
        return mean + stretch * (gaps - mean)

    def _stake_between(self, name: str, other: str) -> float:
        """None is unseen between two policies that have made the same many mistakes."""
        if name == other or not self._rows:
            return 0
        one, two = self._rows[name], self._rows[other]
        mistakes = min(one.accuracy, 1 - one.accuracy) * self.groups
        if mistakes >= MANY_MISTAKES and np.array_equal(self._rewards[name], self._rewards[other]):
            return 0
        return max(one.stake, two.stake)

    def _mean_gap(self, name: str, other: str) -> float:
        return float((self._rewards[name].mean(0) - self._rewards[other].mean(0)).mean())


def harmonic_mean(accuracy: float, earliness: float) -> float:
    """2 · a · (1 − e) / (a + 1 − e), where e is the mean share of the input that was seen."""
    total = accuracy + 1 - earliness
    return 2 * accuracy * (1 - earliness) / total if total else 0.0


def mean_by_class(values: np.ndarray, labels: np.ndarray, classes: int) -> list[float | None]:
    """None for a class with no images."""
    totals, counts = (np.bincount(labels, weights, classes) for weights in (values, None))
    return [float(total / n) if n else None for total, n in zip(totals, counts, strict=True)]


def reliability_totals(confidence: np.ndarray, correct: np.ndarray) -> np.ndarray:
    """For BINS equal bins of confidence: the count, summed confidence and number right."""
    bins = np.minimum(confidence.ravel() * BINS, BINS - 1).astype(np.intp)
    return np.stack(
        [np.bincount(bins, w, BINS) for w in (None, confidence.ravel(), correct.ravel())]
    )


def calibration_error(totals: np.ndarray) -> float:
    """ECE = Σ_bins (n_bin / n) · |accuracy_bin − confidence_bin|."""
    count, confidence, right = totals
    return float(np.abs(right - confidence).sum() / count.sum())
