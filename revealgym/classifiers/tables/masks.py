"""The random masks that a classifier of tables is fitted under."""

import numpy as np


def random_masks(count: int, of_cell: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Which columns show, (count, columns). Policies buy few units, so few are the likeliest."""
    units = of_cell.max() + 1
    sizes = (units + 1) ** random.random((count, 1))
    sizes = np.where(random.random((count, 1)) < 0.5, sizes, 1 + units * random.random((count, 1)))
    return (random.random((count, units)).argsort(1) < sizes.astype(int))[:, of_cell]
