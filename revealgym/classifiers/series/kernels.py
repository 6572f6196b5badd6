"""ROCKET's random kernels (Dempster, Petitjean and Webb, 2020), made causal.

Each kernel is padded on the left only. Its running share above a bias, and its running maximum,
then give the features of every prefix in one pass.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from revealgym.data.normalisation import PrefixScaling
from revealgym.kinds.series import usual_reach

TAPS, DILATIONS, MOST_CHANNELS = 9, 8, 3  # channels that one kernel reads
NO_REACH = 1e300  # a stored array must be finite
BIAS_SAMPLE = 32  # series
VALUES_AT_ONCE = 2**17  # so that the outputs stay in the processor's cache


@dataclass(frozen=True)
class Kernels:
    dilations: np.ndarray  # (groups,)
    weights: np.ndarray  # (groups, channels × TAPS, kernels)
    biases: np.ndarray  # (groups, kernels)
    # One for each channel, from the training set. A series' own would tell of its later values.
    mean: np.ndarray
    scale: np.ndarray
    reach: np.ndarray  # scaled values are cut off here, so that a fill value cannot drown the rest

    @classmethod
    def draw(cls, series: np.ndarray, count: int, random: np.random.RandomState) -> "Kernels":
        """`count` kernels for each dilation, with biases from their outputs on `series`."""
        _, channels, length = series.shape
        dilations = np.unique(
            np.geomspace(1, max((length - 1) / (TAPS - 1), 1), DILATIONS).astype(int)
        )
        weights = random.standard_normal((len(dilations), channels, TAPS, count))
        weights -= weights.mean(2, keepdims=True)
        ranks = random.rand(len(dilations), channels, 1, count).argsort(1)
        weights *= ranks < random.randint(1, MOST_CHANNELS + 1, (len(dilations), 1, 1, count))
        sample = np.ma.masked_invalid(series[random.permutation(len(series))[:1024]].astype(float))
        centre, reach = (each[:, None] for each in usual_reach(series))
        np.clip(sample.data, centre - 2 * reach, centre + 2 * reach, out=sample.data)
        mean = sample.mean((0, 2)).filled(0)
        scale = sample.std((0, 2)).filled(0)
        scale[scale == 0] = 1
        biases = np.zeros((len(dilations), count))
        reach = np.minimum(2 * reach[:, 0] / scale, NO_REACH)
        kernels = cls(
            dilations, weights.reshape(len(dilations), -1, count), biases, mean, scale, reach
        )

        scan = Scan(kernels, min(len(sample), BIAS_SAMPLE), length)
        known = scan.take(sample[:BIAS_SAMPLE].filled(np.nan))
        rows, times = np.nonzero(known if known.any() else ~known)
        for group in range(len(dilations)):
            at = random.randint(len(rows), size=count)
            windows = scan.windows(group, rows[at], times[at, None])[:, 0]
            # The jitter keeps a bias off any exact output, where rounding would decide the side.
            biases[group] = np.vecdot(windows, kernels.weights[group].T) + 1e-3 * random.randn(
                count
            )
        return kernels

    def standardised(self, points: np.ndarray) -> np.ndarray:
        """Points (..., channels) on the training set's scale."""
        return ((points - self.mean) / self.scale).clip(-self.reach, self.reach)


class Scan:
    """The kernels' progress through some series. A step's cost is that of its new points."""

    def __init__(self, kernels: Kernels, count: int, length: int, dtype: type = np.float64) -> None:
        self._kernels = kernels
        self._weights: np.ndarray = kernels.weights.astype(dtype)
        self._biases: np.ndarray = kernels.biases.astype(dtype)
        self._pad = (TAPS - 1) * int(kernels.dilations.max())
        self.seen = 0
        self._values: np.ndarray = np.zeros((count, self._pad + length, len(kernels.mean)), dtype)
        self._above: np.ndarray = np.zeros((count, *kernels.biases.shape), dtype)
        self._highest = np.full_like(self._above, -np.inf)
        self._known: np.ndarray = np.zeros((count, 1, 1), dtype)

    def advance(self, series: np.ndarray, seen: int) -> np.ndarray:
        """The features (N, features) of the first `seen` points. It reads only the new ones."""
        times = np.arange(self.seen, seen)
        known = self.take(series[:, :, self.seen : seen])
        self._known += known.sum(1)[:, None, None]
        size = max(VALUES_AT_ONCE // max(len(times) * self._biases.shape[1], 1), 1)
        for start in range(0, len(known) if len(times) else 0, size):
            part = slice(start, start + size)
            rows = np.arange(len(known))[part]
            missing = ~known[part]
            for group, weights in enumerate(self._weights):
                windows = self.windows(group, rows, times)
                outputs = (windows.reshape(-1, len(weights)) @ weights).reshape(
                    len(rows), len(times), -1
                )
                outputs[missing] = -np.inf
                self._above[part, group] += (outputs > self._biases[group]).sum(1, np.int32)
                np.maximum(
                    self._highest[part, group], outputs.max(1), out=self._highest[part, group]
                )
        features = self._above / np.maximum(self._known, 1), np.where(self._known, self._highest, 0)
        return np.concatenate(features, 1).reshape(len(known), -1)

    def take(self, points: np.ndarray) -> np.ndarray:
        """Append points (N, channels, new), and return which times have any value."""
        start = self._pad + self.seen
        new = points.shape[2]
        values = self._kernels.standardised(points.mT)
        joined = np.concatenate([self._values[:, start - 1 : start], values], 1)
        self._values[:, start : start + new] = carried_forward(joined, 1)[:, 1:]
        self.seen += new
        return ~np.isnan(points).all(1)

    def windows(self, group: int, rows: np.ndarray, times: np.ndarray) -> np.ndarray:
        """What the kernels of a group read at these times, (rows, times, channels × TAPS)."""
        taps = self._pad + times[..., None] - self._kernels.dilations[group] * np.arange(TAPS)
        return (
            self._values[rows[:, None, None], taps]
            .swapaxes(2, 3)
            .reshape(len(rows), times.shape[-1], -1)
        )


class ScaledScan:
    """`Scan` for prefixes that are scaled by themselves. Each step changes every earlier value."""

    def __init__(self, kernels: Kernels, scaling: PrefixScaling) -> None:
        self._scaling = scaling
        self._kernels = kernels
        self._weights = np.ascontiguousarray(kernels.weights, np.float32)
        self._biases = kernels.biases.astype(np.float32)

    def advance(self, series: np.ndarray, seen: int) -> np.ndarray:
        """The features (N, features) of the first `seen` points."""
        groups, kernels = self._biases.shape
        features = np.zeros((len(series), 2, groups, kernels), np.float32)
        size = max(VALUES_AT_ONCE // max(seen * kernels, 1), 1)
        for start in range(0, len(series) if seen else 0, size):
            part = slice(start, start + size)
            prefixes = self._scaling.apply(series[part, :, :seen])
            if not self._scaling.is_standard:
                prefixes = self._kernels.standardised(prefixes.mT).mT
            features[part] = self._features(prefixes)
        return features.reshape(len(series), -1)

    def _features(self, prefixes: np.ndarray) -> np.ndarray:
        count, _, seen = prefixes.shape
        is_missing = np.isnan(prefixes).all(1)
        known = seen - is_missing.sum(1)[:, None]
        pad = (TAPS - 1) * int(self._kernels.dilations.max())
        values = np.zeros((count, prefixes.shape[1], pad + seen), np.float32)
        values[:, :, pad:] = carried_forward(prefixes, 2)
        at_each_delay = sliding_window_view(values, seen, axis=2)[:, :, ::-1]

        features = np.zeros((count, 2, *self._biases.shape), np.float32)
        for group, dilation in enumerate(self._kernels.dilations):
            windows = at_each_delay[:, :, : TAPS * dilation : dilation].reshape(count, -1, seen)
            # One product for each series, so that none is rounded by the others beside it.
            outputs = np.ascontiguousarray(windows).mT @ self._weights[group]
            outputs[is_missing] = -np.inf
            is_above = (outputs > self._biases[group]).view(np.uint8)
            features[:, 0, group] = is_above.sum(1, np.min_scalar_type(seen)) / np.maximum(known, 1)
            features[:, 1, group] = np.where(known, outputs.max(1), 0)
        return features


def carried_forward(values: np.ndarray, axis: int) -> np.ndarray:
    """Each NaN as the last value before it along `axis`, or 0 if there is none."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    times = np.expand_dims(
        np.arange(values.shape[axis]), [a for a in range(values.ndim) if a != axis]
    )
    last = np.maximum.accumulate(times * ~missing, axis)
    return np.nan_to_num(np.take_along_axis(values, last, axis))
