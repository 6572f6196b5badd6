"""Statistics as small array functions."""

import numpy as np
from scipy import stats

RESAMPLES = 2000
BINS = 15


def mean_interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% interval of a mean: x̄ ± t(0.975, n − 1) · s / √n."""
    mean = float(values.mean())
    half = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)) if len(values) > 1 else 0
    return mean - half, mean + half


def paired_intervals(differences: np.ndarray, seed: int = 0) -> np.ndarray:
    """95% percentile bootstrap intervals (..., 2) of the means of differences (..., images).

    Every row is resampled with the same images, so an interval never depends on the other rows.
    """
    random, count = np.random.default_rng(seed), differences.shape[-1]
    means = [
        differences @ np.bincount(random.integers(count, size=count), minlength=count).astype(float)
        for _ in range(RESAMPLES)
    ]
    return np.moveaxis(np.quantile(means, [0.025, 0.975], axis=0), 0, -1) / count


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
