"""Read folders of images by class, with or without a folder for each split."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from revealgym.data import limits
from revealgym.data.arrays import natural_order
from revealgym.data.building import Source
from revealgym.data.splits import SPLIT_WORDS
from revealgym.errors import RevealError

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}


def entries(folder: Path) -> list[Path]:
    """What a person put in a folder, in natural order."""
    found = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX", "~$"))]
    return sorted(found, key=lambda path: natural_order(path.name))


def subfolders(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_dir()]


def read_image_folders(root: Path) -> Source:
    folders = subfolders(root)
    by_split = {SPLIT_WORDS[f.name.lower()]: f for f in folders if f.name.lower() in SPLIT_WORDS}
    # "train" may also be a class, beside "car" and "ship".
    if not any(subfolders(folder) for folder in by_split.values()):
        by_split = {"train": root}
    files = {split: _images_by_class(folder) for split, folder in by_split.items()}
    paths = [path for found in files.values() for path, _ in found]
    images = _read_images(paths)
    parts, start = {}, 0
    for split, found in files.items():
        parts[split] = images[start : start + len(found)], [label for _, label in found]
        start += len(found)
    return Source(parts)


def _images_by_class(folder: Path) -> list[tuple[Path, str]]:
    classes = subfolders(folder)
    limits.check_at_most(len(classes), limits.MAX_CLASSES, "classes")
    found = [
        (path, group.name)
        for group in classes
        for path in entries(group)
        if path.suffix.lower() in SUFFIXES
    ]
    if not found:
        raise RevealError(
            f"found no IDX, .npz or CSV file, and no folders of images by class, in {folder}"
        )
    return found


def _read_images(paths: list[Path]) -> np.ndarray:
    images: list[np.ndarray] = []
    for path in paths:
        images.append(_read_image(path, len(paths)))
        if images[-1].shape[:2] != images[0].shape[:2]:
            sizes = [f"{image.shape[1]} × {image.shape[0]}" for image in (images[0], images[-1])]
            raise RevealError(
                f"the images have mixed sizes: {paths[0]} is {sizes[0]}, and {path} is {sizes[1]}"
            )
    if all(image.ndim == 2 for image in images):
        return np.stack(images)
    return np.stack([np.dstack([image] * 3) if image.ndim == 2 else image for image in images])


def _read_image(path: Path, count: int) -> np.ndarray:
    """Grey if the image has no colour, whichever mode it was saved in."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            limits.check_images((count, image.height, image.width))
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):
                return np.rint(np.asarray(upright) / 257).astype(np.uint8)
            if upright.mode in ("I", "F"):
                raise RevealError(f"{path} has 32-bit pixels: save it with 8 or 16 bits")
            pixels, opacity = np.split(np.asarray(upright.convert("RGBA")), [3], axis=2)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise RevealError(f"{path} is not a whole image: {error}") from error
    if opacity.min() < 255 and (pixels == pixels[0, 0]).all():
        return opacity[..., 0].copy()  # a drawing in one ink on a transparent ground
    if (pixels == pixels[..., :1]).all():
        return pixels[..., 0].copy()
    limits.check_array((count, *pixels.shape))
    return pixels
