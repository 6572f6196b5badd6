"""Small changes to uint8 images (N, H, W[, 3]), for testing how well a score holds up."""

import io

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter


def with_noise(images: np.ndarray, deviation: float) -> np.ndarray:
    """Seeded Gaussian noise, in grey levels of 255."""
    noise = np.random.default_rng(0).standard_normal(images.shape, np.float32)
    return _as_pixels(images + deviation * noise)


def lifted(images: np.ndarray, levels: float) -> np.ndarray:
    """Every pixel brighter by so many grey levels."""
    return _as_pixels(images + np.float32(levels))


def blurred(images: np.ndarray, deviation: float) -> np.ndarray:
    """A Gaussian blur, whose deviation is in pixels."""
    return _as_pixels(gaussian_filter(images.astype(np.float32), deviation, axes=(1, 2)))


def with_contrast(images: np.ndarray, factor: float) -> np.ndarray:
    """Each pixel's distance from its image's mean, multiplied by `factor`."""
    means = images.mean((1, 2), keepdims=True)
    return _as_pixels(means + factor * (images - means))


def moved_right(images: np.ndarray, pixels: int) -> np.ndarray:
    """Black comes in from the left."""
    moved = np.zeros_like(images)
    moved[:, :, pixels:] = images[:, :, : images.shape[2] - pixels]
    return moved


def as_jpeg(images: np.ndarray, quality: int) -> np.ndarray:
    """Each image after it was saved as a JPEG of this quality."""
    changed = np.empty_like(images)
    for index, image in enumerate(images):
        file = io.BytesIO()
        Image.fromarray(image).save(file, "JPEG", quality=quality)
        changed[index] = Image.open(file)
    return changed


def _as_pixels(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.uint8)
