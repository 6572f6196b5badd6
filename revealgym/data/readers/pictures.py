"""Turn image files of any mode and depth into 8-bit greys or colours."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from revealgym import limits
from revealgym.errors import RevealError, warn

SUFFIXES = {
    ".apng", ".avif", ".bmp", ".dib", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm",
    ".pcx", ".pfm", ".pgm", ".png", ".pnm", ".ppm", ".tga", ".tif", ".tiff", ".webp",
}  # fmt: skip
DEPTHS = (8, 10, 12, 14, 16)  # bits, as cameras and scanners have them
DARK, ONE_INK = 16, 8  # of 255


def read_pictures(
    files: Sequence[Path | IO[bytes]], names: Sequence[object]
) -> tuple[np.ndarray, str]:
    """uint8 (N, H, W), or (N, H, W, 3) if any has colour, and their scale if they were deep."""
    each = (_read(file, name, len(files)) for file, name in zip(files, names, strict=True))
    images, scale = stacked(each, names)
    if 1 < images.max() <= DARK:
        warn(f"no pixel is above {images.max()} of 255: if the files are 16-bit colour, use 8 bits")
    return images, scale


def stacked(pictures: Iterable[np.ndarray], names: Sequence[object]) -> tuple[np.ndarray, str]:
    images: list[np.ndarray] = []
    for image, name in zip(pictures, names, strict=True):
        if images and image.shape[:2] != images[0].shape[:2]:
            first, other = (f"{each.shape[1]} × {each.shape[0]}" for each in (images[0], image))
            raise RevealError(
                f"the images have mixed sizes: {names[0]} is {first}, and {name} is {other}"
            )
        images.append(image)
    if deep := [image for image in images if image.dtype != np.uint8]:
        white = _white_of(deep)
        images = [
            i if i.dtype == np.uint8 else np.rint(i * (255 / white)).astype(np.uint8)
            for i in images
        ]
    scale = f"{white:.0f}" if deep else ""
    if all(image.ndim == 2 for image in images):
        return np.stack(images), scale
    return np.stack(
        [np.dstack([image] * 3) if image.ndim == 2 else image for image in images]
    ), scale


def pixels_of(image: Image.Image, keep_colour: bool = False) -> np.ndarray:
    """Grey if the image has no colour, whichever mode it is in. Deep greys keep their values."""
    if image.mode in ("L", "I", "F") or image.mode.startswith("I;16"):
        return np.asarray(image)
    pixels, opacity = np.split(np.asarray(image.convert("RGBA")), [3], axis=2)
    if opacity.min() < 255:
        if np.ptp(pixels, axis=(0, 1)).max() <= ONE_INK:
            return opacity[..., 0].copy()  # a drawing in one ink on a transparent ground
        if opacity.min() == 0 and np.ptp(pixels[opacity[..., 0] == 0], axis=0).any():
            warn(
                "transparent parts of some images hide other colours, which now show: flatten them"
            )
    is_grey = (pixels == pixels[..., :1]).all() and not (keep_colour and image.mode == "RGB")
    return pixels[..., 0].copy() if is_grey else pixels


def _read(file: Path | IO[bytes], name: object, count: int) -> np.ndarray:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            limits.check_images((count, image.height, image.width))
            frames, upright = getattr(image, "n_frames", 1), ImageOps.exif_transpose(image)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise RevealError(f"{name} is not a whole image: {error}") from error
    if frames > 1:
        warn("some image files hold several frames, and only the first of each is read")
    pixels = pixels_of(upright)
    limits.check_array((count, *pixels.shape))
    return pixels


def _white_of(deep: list[np.ndarray]) -> float:
    """One scale for all images: that of the fewest bits that hold the brightest pixel."""
    low, high = np.min([image.min() for image in deep]), np.max([image.max() for image in deep])
    if not 0 <= low <= high < 2 ** DEPTHS[-1]:
        raise RevealError(
            f"pixels run from {low:g} to {high:g}: save them from 0 to 1, or to 65,535"
        )
    if high > 1 and any(image.dtype.kind == "f" and 0 < image.max() <= 1 for image in deep):
        raise RevealError(f"some images run from 0 to 1, and others to {high:g}: use one scale")
    if high <= 1:
        return 1.0
    bits = next(bits for bits in DEPTHS if high < 2**bits)
    if bits < DEPTHS[-1]:
        warn(f"no pixel is above {high:g}, so the images were read as having {bits} bits")
    return 2.0**bits - 1
