"""Recognise series that were centred or scaled as a whole, so that a prefix tells of the rest.

Whatever the rule was, it has left one statistic the same in every whole series, while that
statistic still varies between their parts. Wu, Der and Keogh (2021) describe the leak.
"""

import warnings
from collections.abc import Callable

import numpy as np

Statistic = Callable[[np.ndarray], np.ndarray]  # from (series, values) to (series,)

LEAST_SERIES = 4
MOST_SERIES = 256  # an even sample of this many decides
ROUNDING = (0.001, 0.02)  # the bounds of `_rounding`, as shares of a usual series' deviation
FAR_LESS = 0.05  # a fixed statistic varies less than this share of what it does between parts
MOST_TIES = 0.02  # the share of a series' values that may equal its fixed minimum, say


def was_normalised(series: np.ndarray) -> bool:
    """Whether all these series (N, channels, length) were normalised, by channel or jointly."""
    sample = series[:: len(series) // MOST_SERIES + 1].astype(float)
    channels = np.split(sample, sample.shape[1], axis=1)
    if len(channels) > 1:
        channels.append(sample)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of an empty part
        return any(_has_fixed_statistic(each) for each in channels)


def _has_fixed_statistic(series: np.ndarray) -> bool:
    # A flat series cannot be scaled, and so says nothing about the others.
    series = series[np.nanstd(series, axis=(1, 2)) > 0]
    if len(series) < LEAST_SERIES:
        return False
    whole = _part(series, 0, 1)
    start = _part(series, 0, 0.1)
    halves = _part(series, 0, 0.5), _part(series, 0.5, 1)
    tolerance = _rounding(whole)

    extremes = np.nanmin(whole, axis=1), np.nanmax(whole, axis=1)
    is_saturated = all(_is_a_common_value(extreme, whole) for extreme in extremes)
    for statistic in MOMENTS if is_saturated else MOMENTS + ORDER_STATISTICS:
        values = statistic(whole)
        spread = _spread(values)
        if not spread <= tolerance or _is_a_common_value(values, whole):
            continue
        # A statistic that the start settles, as that of a sum from 0, tells nothing of the rest.
        start_spread = _spread(statistic(start))
        half_spread = max(_spread(statistic(half)) for half in halves)
        part_spread = min(start_spread, half_spread)
        if part_spread > tolerance and spread < FAR_LESS * part_spread:
            return True
    return False


def _part(series: np.ndarray, start: float, end: float) -> np.ndarray:
    """Each series between two shares of its own length, as one row, with NaN elsewhere."""
    is_known = ~np.isnan(series).all(1, keepdims=True)
    known_before = is_known.cumsum(2) - is_known
    position = known_before / is_known.sum(2, keepdims=True)
    is_inside = (start <= position) & (position < end)
    return np.where(is_inside, series, np.nan).reshape(len(series), -1)


def _rounding(rows: np.ndarray) -> float:
    """How far a fixed statistic may vary, because the file keeps few digits."""
    deviation = np.median(np.nanstd(rows, axis=1))
    resolution = np.diff(np.unique(rows[~np.isnan(rows)])).min()
    return float(np.clip(2 * resolution, ROUNDING[0] * deviation, ROUNDING[1] * deviation))


def _spread(values: np.ndarray) -> float:
    return float(np.nanmax(values) - np.nanmin(values))


def _is_a_common_value(statistics: np.ndarray, rows: np.ndarray) -> bool:
    """Counts, switches and saturated sensors share a minimum or a maximum with no scaling."""
    is_tie = np.abs(rows) == np.abs(statistics)[:, None]
    ties = np.median(is_tie.sum(1))
    levels = np.unique(rows[~np.isnan(rows)])
    has_few_levels = len(levels) <= 16 and ties > 0
    return bool(has_few_levels or ties > max(2, MOST_TIES * rows.shape[1]))


def _interquartile_range(rows: np.ndarray) -> np.ndarray:
    low, high = np.nanpercentile(rows, [25, 75], axis=1)
    return high - low


def _median_deviation(rows: np.ndarray) -> np.ndarray:
    deviations = rows - np.nanmedian(rows, axis=1, keepdims=True)
    return np.nanmedian(np.abs(deviations), axis=1)


def _last_value(rows: np.ndarray) -> np.ndarray:
    from_end = (~np.isnan(rows[:, ::-1])).argmax(1)
    return rows[np.arange(len(rows)), -1 - from_end]


MOMENTS: list[Statistic] = [
    lambda rows: np.nanmean(rows, axis=1),
    lambda rows: np.nanstd(rows, axis=1),
    lambda rows: np.nanstd(rows, axis=1, ddof=1),
    lambda rows: np.nanmean(np.abs(rows), axis=1),
    lambda rows: np.nansum(np.abs(rows), axis=1) / rows.shape[1],
    lambda rows: np.sqrt(np.nanmean(rows**2, axis=1)),
    lambda rows: np.sqrt(np.nansum(rows**2, axis=1) / rows.shape[1]),
]
ORDER_STATISTICS: list[Statistic] = [
    lambda rows: np.nanmin(rows, axis=1),
    lambda rows: np.nanmax(rows, axis=1),
    lambda rows: np.nanmax(rows, axis=1) - np.nanmin(rows, axis=1),
    lambda rows: np.nanmax(rows, axis=1) + np.nanmin(rows, axis=1),
    lambda rows: np.nanmax(np.abs(rows), axis=1),
    lambda rows: np.nanmedian(rows, axis=1),
    _interquartile_range,
    _median_deviation,
    _last_value,
]
