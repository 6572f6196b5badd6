"""Bring images from the forms that people keep them in to one form."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from revealgym import limits
from revealgym.errors import RevealError
from revealgym.kinds.base import check_finite

SAY_KIND = (
    'To read measurements as a table or as series, say kind="table" or kind="series", or give '
    "such an --env"
)


def as_images(values: Any, unit_scale: bool) -> np.ndarray:
    """uint8 (N, H, W) or (N, H, W, 3) from flat, channels-first or channels-last images."""
    images = _with_channels_last(values)
    limits.check_images(images.shape)
    if unit_scale:
        images = images * np.float32(255)
    if images.dtype.kind == "f":
        _check_rounding(images[:: len(images) // 256 + 1].astype(float))
        images = np.rint(images)
    owner = images if images.base is None else images.base
    may_change = not isinstance(owner, np.ndarray) or owner.flags.writeable
    return np.array(images, np.uint8, order="C", copy=may_change or None)


def _check_rounding(sample: np.ndarray) -> None:
    spread = sample.std(0)
    lost = (sample - np.rint(sample)).std(0)
    varies = spread > 1e-9
    wiped = varies & (lost > spread / 2)
    if wiped.sum() > varies.sum() / 5:
        raise RevealError(
            f"images are rounded to 8 bits, which wipes out {wiped.sum():,} of the {wiped.size:,} "
            "values in each: if they are pixels, scale or round them to whole numbers from 0 to "
            f"255. {SAY_KIND}"
        )


def has_unit_scale(parts: Sequence[np.ndarray]) -> bool:
    """Whether pixels run from 0 to 1. One answer serves all parts, however dark one of them is."""
    for part in parts:
        check_finite(part, "pixels", "image")
    low = min(part.min() for part in parts)
    high = max(part.max() for part in parts)
    if low < 0 or high > 255:
        raise RevealError(
            f"pixels run from {low:g} to {high:g}, and must lie in 0 to 255 or 0 to 1: "
            f"undo any normalisation, or scale deeper pixels to that range. {SAY_KIND}"
        )
    for part in parts:
        if high > 1 and part.dtype.kind == "f" and part.max() < 2 and (part % 1).any():
            raise RevealError(
                f"some pixels look like 0 to 1, but others reach {high:g}: use one scale"
            )
    if high > 1 and any(part.max() == 1 for part in parts):
        raise RevealError(
            f"one split has no pixel above 1, and another reaches {high:g}: use one scale"
        )
    return bool(high <= 1)


def shape_advice(values: int) -> str:
    """For flat rows of about this many values, with or without a label among them."""
    sides = [square_side(count // 3) for count in range(values - 2, values + 1) if count % 3 == 0]
    size = f"{sides[0]} {sides[0]}" if sides[0] else "H W"
    return (
        f"give shape= or --shape H W for grey. For colour, give --shape {size} 3 if each pixel's "
        f"three values stand together, or --shape 3 {size} if all reds come first, as in CIFAR. "
        + SAY_KIND
    )


def square_side(values: int) -> int | None:
    side = math.isqrt(max(values, 0))
    return side if side and side * side == values else None


def _with_channels_last(images: np.ndarray) -> np.ndarray:
    if images.ndim == 2:
        side = square_side(images.shape[1])
        if side is None:
            raise RevealError(
                f"{images.shape[1]} values in a row make no square grey image: "
                + shape_advice(images.shape[1])
            )
        return images.reshape(-1, side, side)
    if images.ndim == 3:
        return images
    if images.ndim != 4 or not {images.shape[1], images.shape[3]} & {1, 3}:
        raise RevealError(f"images must be grey or RGB, as (N, H, W[, 3]), not {images.shape}")
    if images.shape[3] not in (1, 3):
        images = np.moveaxis(images, 1, 3)
    return images[..., 0] if images.shape[3] == 1 else images
