"""Statistics as small array functions."""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri, stdtrit

from revealgym.benchmarks.scoring.records import Difference

RESAMPLES, BLOCK = 2000, 20
BINS = 15


def mean_interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% interval of a mean: x̄ ± t(0.975, n − 1) · s / √n."""
    mean, count = float(values.mean()), len(values)
    half = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5) if count > 1 else 0
    return mean - half, mean + half


def paired_intervals(differences: np.ndarray, seed: int = 0) -> np.ndarray:
    """95% percentile bootstrap intervals (..., 2) of the means of differences (..., images).

    Every row is resampled with the same images, so an interval never depends on the other rows.
    """
    return interval_of(resampled_means(differences, seed))


def resampled_means(values: np.ndarray, seed: int = 0) -> np.ndarray:
    """The means (..., RESAMPLES) of values (..., images), over the same resamples of the images."""
    random, count = np.random.default_rng(seed), values.shape[-1]

    def counts() -> np.ndarray:
        return np.bincount(random.integers(count, size=count), minlength=count)

    blocks = (np.array([counts() for _ in range(BLOCK)], float) for _ in range(RESAMPLES // BLOCK))
    return np.concatenate([values @ block.T for block in blocks], -1) / count


def over_seeds(means: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Resample the seeds of `resampled_means` (seeds, RESAMPLES) too, as rliable does its runs.

    A bootstrap of few values is too narrow, so the seeds' part is widened to a t-interval's.
    """
    seeds, average = len(means), means.mean(0)
    if seeds == 1:
        return average
    drawn = np.take_along_axis(means, random.integers(seeds, size=means.shape), 0).mean(0)
    widening = np.sqrt(seeds / (seeds - 1)) * stdtrit(seeds - 1, 0.975) / ndtri(0.975)
    return average + widening * (drawn - average)


def interval_of(draws: np.ndarray) -> np.ndarray:
    return np.moveaxis(np.quantile(draws, [0.025, 0.975], axis=-1), 0, -1)


class Resampling:
    """Rewards (seeds, images) by name, resampled together so that differences pair by image."""

    def __init__(self, rewards: Mapping[str, np.ndarray], seed: int = 0) -> None:
        self._rewards, random = rewards, np.random.default_rng([seed, 1])
        means = resampled_means(np.concatenate(list(rewards.values())), seed)
        ends = np.cumsum([len(each) for each in rewards.values()])
        self._means = dict(zip(rewards, np.split(means, ends[:-1]), strict=True))
        self._draws = {name: over_seeds(each, random) for name, each in self._means.items()}

    def interval(self, name: str) -> tuple[float, float]:
        if len(self._rewards[name]) == 1:
            return mean_interval(self._rewards[name][0])
        return tuple(interval_of(self._draws[name]).tolist())

    def difference(self, name: str, other: str) -> Difference:
        # Rounded, so that two equal rows differ by exactly 0.
        low, high = interval_of(self._draws[name] - self._draws[other]).round(10).tolist()
        mean = (self._rewards[name].mean(0) - self._rewards[other].mean(0)).mean()
        return Difference(float(mean), (low, high), low <= 0 <= high)

    def chance_better(self, name: str, other: str) -> float:
        """How often a random seed of one leads on a resampled split. A tie counts half."""
        gaps = (self._means[name][:, None] - self._means[other]).round(10)
        return float((np.sign(gaps).mean() + 1) / 2)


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
