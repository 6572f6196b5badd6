"""Size limits. Readers check them from headers, before they allocate or decompress."""

import math
from collections.abc import Sequence

from revealgym.errors import RevealError

MAX_PIXELS = 256 * 256
MAX_LENGTH = 65_536
MAX_CHANNELS = 2_048
MAX_CLASSES = 1_000
MAX_TABLE_COLUMNS = 4_096
MAX_CATEGORIES = 1_000
MAX_IMAGES = 2_000_000
MAX_BYTES = 4 * 2**30
MAX_COLUMNS = 2**20  # of a file, whatever they hold
MAX_LINE = 96 * MAX_PIXELS  # characters


def check_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise RevealError(f"{count:,} {what} is over the limit of {limit:,}")


def check_array(shape: Sequence[int], item_bytes: int = 1) -> None:
    """Check an array that has one example in each row, whatever the order of its other axes."""
    check_at_most(shape[0] if shape else 0, MAX_IMAGES, "examples")
    check_at_most(math.prod(shape) * item_bytes, MAX_BYTES, "bytes")


def check_images(shape: Sequence[int], item_bytes: int = 1) -> None:
    values = math.prod(shape[1:])
    could_be_rgb = values % 3 == 0 and len(shape) != 3
    check_at_most(values // 3 if could_be_rgb else values, MAX_PIXELS, "pixels an image")
    check_array(shape, item_bytes)


def check_series(shape: Sequence[int], item_bytes: int = 4) -> None:
    """(N, length) or (N, channels, length)."""
    check_at_most(shape[0] if shape else 0, MAX_IMAGES, "series")
    check_at_most(shape[-1] if shape[1:] else 0, MAX_LENGTH, "time points")
    check_at_most(math.prod(shape[1:-1]), MAX_CHANNELS, "channels")
    check_array(shape, max(item_bytes, 4))  # they become float32
