"""Cylinder–Bell–Funnel, generated from the formulas of Saito (1994)."""

import functools

import numpy as np

from revealgym.data.dataset import Dataset, SeriesDataset

NAME = "cylinder-bell-funnel"
CLASSES = ["cylinder", "bell", "funnel"]
LENGTH = 128
SEED = 0
SIZES = {"train": 480, "val": 120, "test": 900}


def generate(
    count: int, random: np.random.RandomState, length: int = LENGTH
) -> tuple[np.ndarray, np.ndarray]:
    """Between two random times stands a plateau, a rising ramp or a falling one, under noise."""
    labels = random.permutation(count) % 3
    time = np.arange(1, length + 1) * LENGTH / length
    start = random.randint(16, 33, (count, 1))
    end = start + random.randint(32, 97, (count, 1))
    rising = (time - start) / (end - start)
    shape = np.choose(labels[:, None], [1, rising, 1 - rising]) * ((start <= time) & (time <= end))
    series = (6 + random.standard_normal((count, 1))) * shape + random.standard_normal(
        (count, length)
    )
    return series[:, None].astype(np.float32), labels.astype(np.int64)


@functools.cache
def load_cbf() -> Dataset:
    random = np.random.RandomState(SEED)  # NumPy promises that this legacy stream never changes
    data = SeriesDataset(NAME, CLASSES, {split: generate(n, random) for split, n in SIZES.items()})
    data.val_is_carved = True
    return data
