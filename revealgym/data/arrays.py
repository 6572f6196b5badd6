"""Bring images, traces and labels from the forms that people keep them in to one form."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from revealgym.data import limits
from revealgym.errors import RevealError

SHAPE_ADVICE = "give the shape of an image, as in shape=(32, 32, 3) or --shape 32 32 3"


def as_images(values: Any, unit_scale: bool) -> np.ndarray:
    """uint8 (N, H, W) or (N, H, W, 3) from flat, channels-first or channels-last images."""
    images = _with_channels_last(values)
    limits.check_images(images.shape)
    if unit_scale:
        images = images * np.float32(255)
    return np.array(np.rint(images) if images.dtype.kind == "f" else images, np.uint8, order="C")


def has_unit_scale(parts: Sequence[np.ndarray]) -> bool:
    """Whether pixels run from 0 to 1. One answer serves all parts, however dark one of them is."""
    for part in parts:
        _check_finite(part, "pixels")
    low, high = min(part.min() for part in parts), max(part.max() for part in parts)
    if low < 0 or high > 255:
        raise RevealError(
            f"pixels run from {low:g} to {high:g}, and must lie in 0 to 255 or 0 to 1: "
            "undo any normalisation"
        )
    for part in parts:
        if high > 1 and part.dtype.kind == "f" and part.max() < 2 and (part % 1).any():
            raise RevealError(
                f"some pixels look like 0 to 1, but others reach {high:g}: use one scale"
            )
    return bool(high <= 1)


def as_traces(traces: np.ndarray) -> np.ndarray:
    if traces.ndim != 3 or min(traces.shape[1:]) < 2:
        raise RevealError(
            "traces must have shape (images, steps, classes), with two steps and two classes or "
            f"more, not {traces.shape}"
        )
    limits.check_at_most(traces.shape[1] - 1, limits.MAX_PIXELS, "steps")
    limits.check_array(traces.shape, 4)
    _check_finite(traces, "traces")
    if traces.min() < 0 or not np.allclose(traces.sum(-1, dtype=np.float32), 1, atol=0.01):
        raise RevealError("traces must be probabilities that sum to 1: apply a softmax to logits")
    return np.minimum(traces, 1, dtype=np.float32)


def as_labels(
    parts: Sequence[Any], classes: Sequence[str] | None
) -> tuple[list[np.ndarray], list[str]]:
    """Number the labels of all parts together, and name the classes.

    With `classes`, a label is an index into it or one of its names. Without, the distinct labels
    are sorted, numbers by value, and numbered from 0.
    """
    flat = [_flat_labels(np.asarray(part)) for part in parts]
    values, numbers = np.unique(np.concatenate(flat), return_inverse=True)
    limits.check_at_most(len(values if classes is None else classes), limits.MAX_CLASSES, "classes")
    found = [str(value) for value in values]
    names = sorted(found, key=natural_order) if classes is None else [str(c) for c in classes]
    if len(names) < 2 or len(set(names)) < len(names):
        raise RevealError(f"a data set needs two or more distinct classes, not {names}")
    by_index = classes is not None and values.dtype.kind == "i"
    known = {str(index) if by_index else name: index for index, name in enumerate(names)}
    if unknown := [name for name in found if name not in known]:
        raise RevealError(f"label {unknown[0]!r} is not one of the {len(names)} classes")
    labels = np.array([known[name] for name in found], np.int64)[numbers]
    return np.split(labels, np.cumsum([len(part) for part in flat])[:-1]), names


def natural_order(name: str) -> list[int | str]:
    """A sort key that puts "2" before "10" and "img2" before "img10"."""
    if re.fullmatch(r"-\d+", name):
        return ["", int(name), ""]
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def square_side(values: int) -> int | None:
    side = math.isqrt(max(values, 0))
    return side if side and side * side == values else None


def _with_channels_last(images: np.ndarray) -> np.ndarray:
    if images.ndim == 2:
        side = square_side(images.shape[1])
        if side is None:
            raise RevealError(
                f"{images.shape[1]} values in a row make no square grey image: {SHAPE_ADVICE}"
            )
        return images.reshape(-1, side, side)
    if images.ndim == 3:
        return images
    if images.ndim != 4 or not {images.shape[1], images.shape[3]} & {1, 3}:
        raise RevealError(f"images must be grey or RGB, as (N, H, W[, 3]), not {images.shape}")
    if images.shape[3] not in (1, 3):
        images = np.moveaxis(images, 1, 3)
    return images[..., 0] if images.shape[3] == 1 else images


def _check_finite(values: np.ndarray, what: str) -> None:
    if values.dtype.kind not in "biuf":
        raise RevealError(f"{what} must be numbers, not {values.dtype}")
    if values.size == 0:
        raise RevealError(f"the {what} are empty, with shape {values.shape}")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        image = np.argwhere(~np.isfinite(values))[0][0]
        raise RevealError(f"the {what} of image {image} hold NaN or infinity")


def _flat_labels(labels: np.ndarray) -> np.ndarray:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(1) == 1).all():
        labels = labels.argmax(1)
    if labels.ndim != 1:
        raise RevealError(f"labels must have shape (N,), or be one-hot, not {labels.shape}")
    if labels.dtype.kind not in "biuf":
        return labels.astype(str)
    if (
        labels.dtype.kind == "f"
        and (odd := ~np.isfinite(labels) | (np.rint(labels) != labels)).any()
    ):
        raise RevealError(f"labels must be whole numbers or text, not {labels[odd][0]}")
    return labels.astype(np.int64)
