"""Turn image files of any mode and depth into 8-bit greys or colours."""

import contextlib
import struct
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image

from revealgym import limits
from revealgym.data.readers.opening import naming
from revealgym.errors import RevealError

SUFFIXES = {
    ".apng", ".avif", ".bmp", ".dib", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm",
    ".pcx", ".pfm", ".pgm", ".png", ".pnm", ".ppm", ".tga", ".tif", ".tiff", ".webp",
}  # fmt: skip
DEPTHS = (8, 10, 12, 14, 16)  # bits, as cameras and scanners have them
DARK, ONE_INK = 16, 8  # of 255
# How to turn a photograph upright, by the orientation in its EXIF tags.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
GROUNDS = (255, 0, 128, 64, 192)  # the greys that transparent images may be drawn on
VISIBLE = 48  # levels between a stroke and its ground
WHITE_IS_ZERO = 0  # a TIFF's photometric interpretation


def read_pictures(
    files: Sequence[Path | IO[bytes]], names: Sequence[object]
) -> tuple[np.ndarray, str]:
    """uint8 (N, H, W), or (N, H, W, 3) if any has colour, and their scale if they were deep."""
    each = (_read(file, name, len(files)) for file, name in zip(files, names, strict=True))
    images, scale = stacked(each, names)
    if images.max() <= DARK and _has_deep_colour(files[0]):
        raise RevealError(
            f"the images have 16-bit colour, of which only the top 8 bits can be read, and no "
            f"pixel is above {images.max()} in those: stretch them to the full range, or save 8 "
            "bits"
        )
    return images, scale


def stacked(pictures: Iterable[np.ndarray], names: Sequence[object]) -> tuple[np.ndarray, str]:
    """A read-only array of what `pixels_of` gave, and the white of any deep images."""
    images: list[np.ndarray] = []
    for image, name in zip(pictures, names, strict=True):
        if images and image.shape[:2] != images[0].shape[:2]:
            first, other = (f"{each.shape[1]} × {each.shape[0]}" for each in (images[0], image))
            raise RevealError(
                f"the images have mixed sizes: {names[0]} is {first}, and {name} is {other}"
            )
        images.append(image)
    deep = [place for place, image in enumerate(images) if image.dtype != np.uint8]
    white = _white_of([images[place] for place in deep]) if deep else 255
    for place in deep:
        images[place] = np.rint(images[place] * (255 / white)).astype(np.uint8)
    _flatten(images)

    has_colour = any(image.ndim == 3 for image in images)
    whole = np.empty((len(images), *images[0].shape[:2], *[3] * has_colour), np.uint8)
    for place, image in enumerate(images):
        whole[place] = np.atleast_3d(image) if has_colour else image
    whole.flags.writeable = False  # so that it need not be copied
    return whole, f"{white:.0f}" if deep else ""


def pixels_of(image: Image.Image, keep_colour: bool = False) -> np.ndarray:
    """Grey if the image has no colour, and RGBA if it is transparent. Deep greys stay deep."""
    if _is_deep(image) or (image.mode == "L" and "transparency" not in image.info):
        return np.asarray(image)
    pixels = np.asarray(image.convert("RGBA"))
    if pixels[..., 3].min() < 255:
        return pixels
    colours = pixels[..., :3]
    return colours.copy() if keep_colour and image.mode == "RGB" else _grey_if_it_is(colours)


def opened_if_deep(path: Path) -> Image.Image | None:
    with Image.open(path) as image:
        return _upright(image) if _is_deep(image) else None


def _is_deep(image: Image.Image) -> bool:
    return image.mode in ("I", "F") or image.mode.startswith("I;16")


def _has_deep_colour(file: Path | IO[bytes]) -> bool:
    with Image.open(file) as image:
        return not _is_deep(image) and ";16" in str(image.tile)


def _grey_if_it_is(colours: np.ndarray) -> np.ndarray:
    is_grey = (colours == colours[..., :1]).all()
    return np.array(colours[..., 0] if is_grey else colours)


def _flatten(images: list[np.ndarray]) -> None:
    """Draw the transparent images in place, all on the one ground that hides least of them."""
    clear = [place for place, image in enumerate(images) if image.shape[2:] == (4,)]
    lows = []
    highs = []
    hidden = np.zeros(len(GROUNDS))
    for place in clear:
        inks = images[place][images[place][..., 3] > 0][:, :3].astype(np.int16)
        lows.append(inks.min(0, initial=255))
        highs.append(inks.max(0, initial=0))
        hidden += [(np.abs(inks - ground).max(1) < VISIBLE).sum() for ground in GROUNDS]
    if not clear:
        return
    is_one_ink = (np.max(highs, 0) - np.min(lows, 0)).max() <= ONE_INK
    ground = GROUNDS[hidden.argmin()]
    for place in clear:
        colours, opacity = np.split(images[place], [3], axis=2)
        if is_one_ink and len(clear) == len(images):  # then the opacity is all that varies
            images[place] = opacity[..., 0].copy()
        else:
            drawn = ground + (colours.astype(np.float32) - ground) * (opacity / 255)
            images[place] = _grey_if_it_is(np.rint(drawn).astype(np.uint8))


def _read(file: Path | IO[bytes], name: object, count: int) -> np.ndarray:
    try:
        with naming(str(name)), warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            limits.check_images((count, image.height, image.width))
            # A camera's MPO file is a JPEG with a preview as its second frame.
            if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:
                raise RevealError("it holds several frames: save each frame as an image")
            pixels = pixels_of(_upright(image))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise RevealError(f"{name} is not a whole image: {error}") from error
    limits.check_array((count, *pixels.shape))
    return pixels


def _upright(image: Image.Image) -> Image.Image:
    """As a viewer shows it. Pillow's exif_transpose fails on odd tags."""
    image.load()  # which turns a TIFF already
    tags: Mapping[int, Any] = {}
    with contextlib.suppress(SyntaxError, ValueError, struct.error):  # the pixels are still whole
        tags = image.getexif()
    is_inverted = tags.get(ExifTags.Base.PhotometricInterpretation) == WHITE_IS_ZERO
    turn = TURNS.get(tags.get(ExifTags.Base.Orientation, 1))
    if is_inverted and image.mode.startswith("I;16"):  # Pillow inverts only those of 8 bits
        image = Image.fromarray(2**16 - 1 - np.asarray(image).astype(np.uint16))
    return image.copy() if turn is None else image.transpose(turn)


def _white_of(deep: list[np.ndarray]) -> float:
    """One scale for all images: that of the fewest bits that hold the brightest pixel."""
    low = np.min([image.min() for image in deep])
    high = np.max([image.max() for image in deep])
    if not 0 <= low <= high < 2 ** DEPTHS[-1]:
        raise RevealError(
            f"pixels run from {low:g} to {high:g}: save them from 0 to 1, or to 65,535"
        )
    if high > 1 and any(image.dtype.kind == "f" and 0 < image.max() <= 1 for image in deep):
        raise RevealError(f"some images run from 0 to 1, and others to {high:g}: use one scale")
    if high <= 1:
        return 1.0
    bits = next(bits for bits in DEPTHS if high < 2**bits)
    return 2.0**bits - 1
