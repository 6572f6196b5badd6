"""Series that were centred or scaled as a whole, so that a prefix tells of the rest.

Such a step leaves one statistic the same in every whole series, while it still varies between their
halves. Doing that step again to each prefix takes away what the later values added. Wu, Der and
Keogh (2021) describe the leak.
"""

import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from revealgym.errors import RevealError, some_of

Statistic = Callable[[np.ndarray, int], np.ndarray]  # along an axis

LEAST_SERIES = 4
MOST_SERIES = 256  # an even sample of this many decides
MOST = 0.8  # of the series must share a statistic, so that a few short ones cannot hide it
ROUNDING = (0.001, 0.02)  # the bounds on a file's rounding, as shares of a series' deviation
GAP_EFFECT = 3  # deviations by which a missing value may have differed from the rest
FAR_LESS = 1 / 3  # a fixed statistic varies less than this share of what it does between halves
MOST_TIES = 0.02  # the share of a series' values that may equal its fixed median or extreme


@dataclass(frozen=True)
class PrefixScaling:
    """Which channels of each prefix are centred, and which are divided by their size."""

    centred: tuple[bool, ...]
    scaled: tuple[bool, ...]
    centred_jointly: bool = False  # by one mean for all channels
    scaled_jointly: bool = False

    @classmethod
    def standard(cls, channels: int) -> Self:
        return cls((True,) * channels, (True,) * channels)

    @property
    def is_standard(self) -> bool:
        return self == self.standard(len(self.centred))

    def to_json(self) -> bool | dict[str, Any]:
        lists = {"centred": list(self.centred), "scaled": list(self.scaled)}
        return self.is_standard or asdict(self) | lists

    @classmethod
    def from_json(cls, stored: Any, channels: int) -> Self | None:
        if not isinstance(stored, dict):
            return cls.standard(channels) if stored else None
        steps = {name: tuple(stored.get(name, ())) for name in ("centred", "scaled")}
        if set(map(len, steps.values())) != {channels}:
            raise RevealError(f"the stored prefix scaling does not fit {channels} channels")
        jointly = (bool(stored.get(f"{name}_jointly")) for name in steps)
        return cls(steps["centred"], steps["scaled"], *jointly)

    def apply(self, prefixes: np.ndarray) -> np.ndarray:
        """float32 (N, channels, points). A flat channel stays flat, and a missing value NaN."""
        values = prefixes.astype(float)
        axes = (1, 2) if self.centred_jointly else (2,)
        # Taking one of its own values away first leaves a flat channel at exactly 0.
        centred = values - np.fmax.reduce(values, axes, keepdims=True, initial=-np.inf)
        centred -= _mean_of_known(centred, axes)
        values = np.where(np.array(self.centred)[:, None], centred, values)
        size = np.sqrt(_mean_of_known(np.square(values), (1, 2) if self.scaled_jointly else (2,)))
        is_scaled = np.array(self.scaled)[:, None] & (size > 0)
        return (values / np.where(is_scaled, size, 1)).astype(np.float32)

    def __str__(self) -> str:
        if self.is_standard:
            return "each prefix is scaled by itself"
        steps = []
        for step in "centred", "scaled":
            channels = np.flatnonzero(getattr(self, step))
            if len(channels) == len(self.centred):
                steps.append(step + " as a whole" * getattr(self, f"{step}_jointly"))
            elif len(channels):
                steps.append(f"{step} in channel {some_of(channels)}")
        return f"each prefix is {' and '.join(steps)}"


def _mean_of_known(values: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    is_known = ~np.isnan(values)
    count = np.maximum(is_known.sum(axes, keepdims=True), 1)
    return np.where(is_known, values, 0).sum(axes, keepdims=True) / count


def scaling_for(series: np.ndarray) -> PrefixScaling | None:
    """What was done to all these series (N, channels, length), or None if they are raw."""
    sample = series[:: len(series) // MOST_SERIES + 1].astype(float)
    channels = np.split(sample, sample.shape[1], axis=1)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of an empty half
        steps = np.array([_steps_in(channel) for channel in channels])
        jointly = np.zeros(2, bool)
        if len(channels) > 1:
            jointly = np.array(_steps_in(sample)) & ~steps.any(0)
    centred, scaled = (steps | jointly).T.tolist()
    if not any(centred + scaled):
        return None
    return PrefixScaling(tuple(centred), tuple(scaled), *jointly.tolist())


def _steps_in(series: np.ndarray) -> tuple[bool, bool]:
    """Whether these series were centred, and whether they were scaled."""
    series = series[np.nanstd(series, axis=(1, 2)) > 0]  # a flat one cannot have been scaled
    if len(series) < LEAST_SERIES:
        return False, False
    sample = _Sample(series)
    has_level = any(map(sample.is_fixed, LEVELS))
    has_spread = any(map(sample.is_fixed, SPREADS))
    is_at_zero = any(sample.is_fixed(level, at=0) for level in LEVELS)
    has_unit_range = sample.is_fixed(_range, at=1) or sample.is_fixed(_range, at=2)
    is_min_max = has_unit_range and sample.is_fixed(np.nanmin)
    has_unit_peak = np.nanmin(series) < -0.01 and sample.is_fixed(_peak, at=1)
    has_size = any(map(sample.is_fixed, SIZES)) or (has_level and not is_at_zero)
    is_centred = is_at_zero or is_min_max or (has_level and has_spread)
    return is_centred, bool(has_spread or has_size or has_unit_range or has_unit_peak)


class _Sample:
    def __init__(self, series: np.ndarray) -> None:
        is_known = ~np.isnan(series).all(1, keepdims=True)
        lengths = series.shape[2] - is_known[..., ::-1].argmax(2)[..., None]
        is_early = np.arange(series.shape[2]) < lengths / 2
        self._whole = series.reshape(len(series), -1)
        self._halves = [
            np.where(is_inside, series, np.nan).reshape(len(series), -1)
            for is_inside in (is_early, ~is_early)
        ]
        values = self._whole[~np.isnan(self._whole)]
        deviation = np.median(np.nanstd(self._whole, axis=1))
        resolution = np.diff(np.unique(values)).min()
        self._rounding = np.clip(2 * resolution, *np.multiply(ROUNDING, deviation))
        gaps = 1 - (~np.isnan(self._whole)).sum(1) / (series.shape[1] * lengths.ravel())
        self._tolerance = self._rounding + GAP_EFFECT * deviation * gaps

    def is_fixed(self, statistic: Statistic, at: float | None = None) -> bool:
        values = statistic(self._whole, 1)
        usual = np.nanmedian(values)
        distances = np.abs(values - (usual if at is None else at))
        if (distances <= self._tolerance).mean() < MOST:
            return False
        # Counts, switches and saturated sensors share a median or an extreme with no scaling.
        ties = np.median((np.abs(self._whole) == abs(usual)).sum(1))
        if ties > max(2, MOST_TIES * self._whole.shape[1]):
            return False
        between_halves = max(_variation(statistic(half, 1)) for half in self._halves)
        return bool(between_halves > max(self._rounding / 2, _variation(values) / FAR_LESS))


def _variation(values: np.ndarray) -> float:
    return float(np.nanquantile(np.abs(values - np.nanmedian(values)), MOST))


def _range(rows: np.ndarray, axis: int) -> np.ndarray:
    return np.nanmax(rows, axis) - np.nanmin(rows, axis)


def _peak(rows: np.ndarray, axis: int) -> np.ndarray:
    return np.nanmax(np.abs(rows), axis)


LEVELS: list[Statistic] = [np.nanmean, np.nanmedian]
SPREADS: list[Statistic] = [
    np.nanstd,
    lambda rows, axis: np.nanstd(rows, axis, ddof=1),
    lambda rows, axis: np.subtract(*np.nanpercentile(rows, [75, 25], axis)),
    lambda rows, axis: np.nanmedian(np.abs(rows - np.nanmedian(rows, axis, keepdims=True)), axis),
]
SIZES: list[Statistic] = [
    lambda rows, axis: np.nanmean(np.abs(rows), axis),
    lambda rows, axis: np.nansum(np.abs(rows), axis) / rows.shape[axis],
    lambda rows, axis: np.sqrt(np.nanmean(rows**2, axis)),
    lambda rows, axis: np.sqrt(np.nansum(rows**2, axis) / rows.shape[axis]),
]
