"""CUBE-NM, the test of planning in active feature acquisition, as AFABench defines it.

A context says which of five blocks of columns holds the class. The context itself says nothing
about the class, so a policy that only looks one step ahead never buys it.
"""

import functools
import re

import numpy as np

from revealgym.data.dataset import Dataset
from revealgym.errors import check_integer
from revealgym.kinds.tables import Tables

NAME = re.compile(r"cube-nm(?:-(\d+)(?:-(\d+))?)?")  # seed, rows
CLASSES = 8
CONTEXTS = 5
BLOCK = 10
BITS = 3
SIGNAL_NOISE = 0.1
BACKGROUND_MEAN = 0.5
BACKGROUND_NOISE = 0.3
USUAL_ROWS = 5000
CLASS_NAMES = [str(label) for label in range(CLASSES)]


class Cube(Dataset):
    """Its chances are known: see `components`."""


def cube_nm(seed: int = 0, rows: int = USUAL_ROWS) -> Dataset:
    """The table CUBE-NM: 8 classes, a context of 5 columns, and 5 blocks of 10 columns.

    The context is one bundle. It and every other column cost 1.

    Args:
        seed: Seeds the rows.
        rows: How many there are. 60% are "train", 20% "val" and 20% "test".

    Returns:
        A data set for TableReveal-v0.
    """
    seed = check_integer("seed", seed, 0, 2**32 - 1)
    return _made(seed, check_integer("rows", rows, 10 * CLASSES, 1_000_000))


@functools.lru_cache(4)
def _made(seed: int, rows: int) -> Dataset:
    random = np.random.RandomState(seed)  # NumPy promises that this legacy stream never changes
    labels = random.randint(CLASSES, size=rows).astype(np.int64)
    contexts = random.randint(CONTEXTS, size=rows)
    context = np.eye(CONTEXTS)[contexts] + random.normal(0, SIGNAL_NOISE, (rows, CONTEXTS))
    blocks = random.normal(BACKGROUND_MEAN, BACKGROUND_NOISE, (rows, CONTEXTS, BLOCK))
    for bit in range(BITS):
        signal = (labels >> bit & 1) + random.normal(0, SIGNAL_NOISE, rows)
        blocks[np.arange(rows), contexts, labels + bit] = signal
    values = np.c_[context, blocks.reshape(rows, -1)].astype(np.float32)

    ends = [3 * rows // 5, 4 * rows // 5]
    parts = zip(np.split(values, ends), np.split(labels, ends), strict=True)
    splits = dict(zip(("train", "val", "test"), parts, strict=True))
    name = "cube-nm" if (seed, rows) == (0, USUAL_ROWS) else f"cube-nm-{seed}-{rows}"
    return Cube(name, CLASS_NAMES, splits, table())


def components() -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and deviation, (contexts, classes, columns). All are equally likely."""
    shape = CONTEXTS, CLASSES, CONTEXTS * (1 + BLOCK)
    means = np.full(shape, BACKGROUND_MEAN)
    deviations = np.full(shape, BACKGROUND_NOISE)
    means[..., :CONTEXTS] = np.eye(CONTEXTS)[:, None]
    deviations[..., :CONTEXTS] = SIGNAL_NOISE
    for context, label, bit in np.ndindex(CONTEXTS, CLASSES, BITS):
        place = context, label, CONTEXTS + context * BLOCK + label + bit
        means[place] = label >> bit & 1
        deviations[place] = SIGNAL_NOISE
    return means, deviations


def table() -> Tables:
    context = tuple(f"context{number}" for number in range(CONTEXTS))
    blocks = tuple(f"block{b}_{column}" for b in range(CONTEXTS) for column in range(BLOCK))
    columns = context + blocks
    prices = (1 / CONTEXTS,) * CONTEXTS + (1.0,) * len(blocks)
    return Tables(
        (len(columns),), columns, ((),) * len(columns), prices, bundles=(("context", context),)
    )
