"""Small changes to uint8 images (N, H, W[, 3]), for testing how well a score holds up."""

import io

import numpy as np
from PIL import Image


def with_noise(images: np.ndarray, deviation: float) -> np.ndarray:
    """Seeded Gaussian noise, in grey levels of 255."""
    noise = np.random.default_rng(0).standard_normal(images.shape, np.float32)
    return _as_pixels(images + deviation * noise)


def lifted(images: np.ndarray, levels: float) -> np.ndarray:
    """Every pixel brighter by so many grey levels."""
    return _as_pixels(images + np.float32(levels))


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
