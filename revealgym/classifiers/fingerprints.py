"""Short hashes of the examples that a classifier was fitted on, so that it can recognise them."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from revealgym._support.formats import read_arrays, write_arrays
from revealgym.data.copies import fingerprints
from revealgym.errors import RevealError

FILE = "fitted.safetensors"


def save_fingerprints(folder: Path, examples: np.ndarray, earlier: ArrayLike = ()) -> None:
    """Those of `examples`, and any `earlier` fingerprints."""
    fitted = np.union1d(fingerprints(examples), np.asarray(earlier, np.int64))
    write_arrays(folder / FILE, "fingerprints", {}, {"fitted": fitted})


def read_fingerprints(path: Path) -> np.ndarray:
    fitted = read_arrays(path, "fingerprints")[1].get("fitted")
    if fitted is None or fitted.dtype != np.int64:
        raise RevealError(f"{path} is damaged: it has no fingerprints")
    return fitted
