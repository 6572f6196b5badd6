"""ROCKET's random kernels (Dempster, Petitjean and Webb, 2020), made causal.

Each kernel is padded on the left only. Its running share above a bias, and its running maximum,
then give the features of every prefix in one pass.
"""

from dataclasses import dataclass

import numpy as np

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
        mean, scale = sample.mean((0, 2)).filled(0), sample.std((0, 2)).filled(0)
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


class Scan:
    """The kernels' progress through some series. A step's cost is that of its new points."""

    def __init__(self, kernels: Kernels, count: int, length: int, dtype: type = np.float64) -> None:
        self._kernels = kernels
        self._weights: np.ndarray = kernels.weights.astype(dtype)
        self._biases: np.ndarray = kernels.biases.astype(dtype)
        self._pad, self.seen = (TAPS - 1) * int(kernels.dilations.max()), 0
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
            rows, missing = np.arange(len(known))[part], ~known[part]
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
        start, new = self._pad + self.seen, points.shape[2]
        scaled = (points.transpose(0, 2, 1) - self._kernels.mean) / self._kernels.scale
        scaled = scaled.clip(-self._kernels.reach, self._kernels.reach)
        joined = np.concatenate([self._values[:, start - 1 : start], scaled], 1)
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


def carried_forward(values: np.ndarray, axis: int) -> np.ndarray:
    """Each NaN as the last value before it along `axis`, or 0 if there is none."""
    if not (missing := np.isnan(values)).any():
        return values
    times = np.expand_dims(
        np.arange(values.shape[axis]), [a for a in range(values.ndim) if a != axis]
    )
    last = np.maximum.accumulate(times * ~missing, axis)
    return np.nan_to_num(np.take_along_axis(values, last, axis))
