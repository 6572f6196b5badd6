"""The usual range of each column or channel, so that a stream can tell a value in another unit."""

from collections.abc import Sequence

import numpy as np

from revealgym.data.dataset import Dataset

Ranges = tuple[tuple[float, float], ...]  # with equal ends where any value will do

FAR = 5  # widths of the range


def usual_ranges(data: Dataset) -> Ranges:
    """Rounded outward, since the very ends are values of single examples."""
    if not (data.kind.has_names or data.kind.is_temporal) or "train" not in data:
        return ()
    examples = data.fitting()[0]
    by_cell = np.moveaxis(examples, 1, 0).reshape(examples.shape[1], -1)
    is_free = np.array([bool(known) for known in getattr(data.kind, "categories", ())] or False)
    if data.scaling:  # such a channel reads the raw signal at any offset or gain
        is_free = np.logical_or(data.scaling.centred, data.scaling.scaled)
    low, high = (each.reduce(by_cell, 1).astype(float) for each in (np.fmin, np.fmax))
    is_known = (high > low) & ~is_free
    step = 10 ** np.floor(np.log10(np.where(is_known, high - low, 1))) / 2
    ends = np.c_[np.floor(low / step) * step, np.ceil(high / step) * step]
    return tuple(map(tuple, np.where(is_known[:, None], ends, 0).tolist()))


def as_ranges(stored: Sequence[Sequence[float]]) -> Ranges:
    return tuple((float(low), float(high)) for low, high in stored)


def is_far(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    reach = np.where(high > low, FAR * (high - low), np.inf)
    return (values < low - reach) | (values > high + reach)
