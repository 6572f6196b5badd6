"""What the classifiers that run in NumPy share."""

from collections.abc import Sequence

import numpy as np

ZERO = np.zeros((), np.float32)  # quicker to compare with than a Python number
MANY_VALUES = 8192  # from here on `clip`, which is slow to start, is up to three times quicker


def pixel_views() -> np.ndarray:
    """`causal.views` of each of the 256 pixel values, (3, 256)."""
    pixels = np.arange(256, dtype=np.float32) / 255
    return np.stack([2 * pixels, pixels > 0, np.log1p(255 * pixels) / 3], dtype=np.float32)


def relu_in_place(values: np.ndarray) -> np.ndarray:
    if values.size < MANY_VALUES:
        return np.maximum(values, ZERO, out=values)
    return values.clip(0, np.inf, out=values)


def softmax(logits: np.ndarray) -> np.ndarray:
    """float32 probabilities along the last axis. SciPy's costs too much for each call."""
    weights = np.exp(logits - np.maximum.reduce(logits, -1, keepdims=True))
    return (weights / np.add.reduce(weights, -1, keepdims=True)).astype(np.float32, copy=False)


def set_head(sums: np.ndarray, layers: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """A set network's probabilities (..., K), from the sum of the embeddings of what shows."""
    size = np.sqrt(np.vecdot(sums, sums) / sums.shape[-1] + 1e-6)
    values = sums / size[..., None]
    for weight, bias in layers:
        values = relu_in_place(values) @ weight
        values += bias
    return softmax(values)
