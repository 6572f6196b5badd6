"""Input kinds. A kind says what an example is: how it is checked, how long it is, how it looks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from revealgym.data import arrays, series
from revealgym.errors import RevealError

Shape = tuple[int, int, int]  # channels, height, width
PLOT = 280  # the side of a series' picture


class Kind(ABC):
    name: str
    unit = "pixels"  # what is revealed, in words
    has_classifier = True
    has_fit_split = False

    @abstractmethod
    def checked(self, parts: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The examples of each split, in this kind's one form."""

    @abstractmethod
    def shape(self, examples: np.ndarray) -> Shape:
        """The grid that is revealed. A sequence is one column, revealed from top to bottom."""

    @abstractmethod
    def picture(self, example: np.ndarray) -> np.ndarray:
        """uint8 (H, W) or (H, W, 3)."""

    def partly(self, example: np.ndarray, visible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The picture of a partly visible example, and which of its pixels show."""
        picture = self.picture(example)
        return picture, np.broadcast_to(visible, picture.shape[:2])

    def as_array(self, values: Any) -> np.ndarray:
        """One split's examples, as a reader or a user gave them."""
        return arrays.stacked(values)

    def class_names(
        self, examples: np.ndarray, given: Sequence[str] | None, labels: Sequence[ArrayLike]
    ) -> Sequence[str] | None:
        """The classes, if anything but the labels decides them."""
        return given

    def as_images(self, examples: np.ndarray) -> np.ndarray:
        """For work on pixels, such as the study and observation="image"."""
        raise RevealError(f"this needs images, and the data set holds {self.name}")

    def blank(self, examples: np.ndarray) -> np.ndarray:
        """A batch of one example that has not arrived yet, for a `Stream` to fill."""
        raise RevealError(f"a Stream needs a classifier, and the data set holds {self.name}")

    def by_place(self, example: np.ndarray) -> np.ndarray:
        """A view of an example with one row for each place of its grid."""
        raise NotImplementedError

    def arriving(self, values: np.ndarray, example: np.ndarray) -> np.ndarray:
        """What a `Stream` was fed, as rows for `by_place(example)`."""
        raise NotImplementedError


class Images(Kind):
    """uint8 (N, H, W) or (N, H, W, 3)."""

    name = "images"
    has_fit_split = True

    def checked(self, parts: Sequence[np.ndarray]) -> list[np.ndarray]:
        unit_scale = arrays.has_unit_scale(parts)
        return [arrays.as_images(values, unit_scale) for values in parts]

    def shape(self, examples: np.ndarray) -> Shape:
        _, height, width, *colours = examples.shape
        return (colours[0] if colours else 1, height, width)

    def picture(self, example: np.ndarray) -> np.ndarray:
        return example

    def as_images(self, examples: np.ndarray) -> np.ndarray:
        return examples

    def blank(self, examples: np.ndarray) -> np.ndarray:
        return np.zeros((1, *examples.shape[1:]), np.uint8)

    def by_place(self, example: np.ndarray) -> np.ndarray:
        return example.reshape(example.shape[0] * example.shape[1], -1)

    def arriving(self, values: np.ndarray, example: np.ndarray) -> np.ndarray:
        channels = self.shape(example[None])[0]
        if channels == 3 and values.ndim > 1 and values.shape[0] == 3 and values.shape[-1] != 3:
            values = np.moveaxis(values, 0, -1)  # channels first, as torch has them
        if values.dtype.kind not in "iuf" or values.size % channels:
            raise RevealError(f"pixels must be numbers, {channels} for each pixel")
        scaled = np.rint(values * 255) if values.dtype.kind == "f" else values
        if values.dtype != np.uint8 and not ((scaled >= 0) & (scaled <= 255)).all():
            raise RevealError("pixels must be integers from 0 to 255, or floats from 0 to 1")
        return scaled.astype(np.uint8).reshape(-1, channels)


class Series(Kind):
    """float32 (N, channels, length). NaN stands for a missing value, and pads a short series."""

    name = "series"
    unit = "time points"

    def as_array(self, values: Any) -> np.ndarray:
        return series.padded(values)

    def checked(self, parts: Sequence[np.ndarray]) -> list[np.ndarray]:
        return series.as_series(parts)

    def shape(self, examples: np.ndarray) -> Shape:
        return (examples.shape[1], examples.shape[2], 1)

    def picture(self, example: np.ndarray) -> np.ndarray:
        return series.line_plot(example, PLOT)

    def partly(self, example: np.ndarray, visible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scaled to what shows, since the whole series' scale would tell of later values."""
        picture = series.line_plot(np.where(visible[:, 0], example, np.nan), PLOT)
        shows = (np.arange(PLOT) + 0.5) * len(visible) / PLOT < visible.sum()
        return picture, np.broadcast_to(shows, (PLOT, PLOT))

    def blank(self, examples: np.ndarray) -> np.ndarray:
        return np.full((1, *examples.shape[1:]), np.nan, np.float32)

    def by_place(self, example: np.ndarray) -> np.ndarray:
        return example.T

    def arriving(self, values: np.ndarray, example: np.ndarray) -> np.ndarray:
        channels = len(example)
        is_flat = values.shape == (channels,) or (channels == 1 and values.ndim < 2)
        if values.dtype.kind not in "biuf" or (np.abs(values * 1.0) > np.finfo("f").max).any():
            raise RevealError("values must be finite numbers, or NaN where one is missing")
        if not is_flat and (values.ndim != 2 or len(values) != channels):
            raise RevealError(
                f"feed one time point of shape ({channels},), or several of shape ({channels}, "
                f"points), not {values.shape}"
            )
        return values.reshape(channels, -1).T


class Traces(Kind):
    """Probabilities, float32 (N, steps, K), that stand in for an input and its classifier."""

    name = "precomputed traces"
    unit = "steps"
    has_classifier = False

    def checked(self, parts: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [arrays.as_traces(values) for values in parts]

    def shape(self, examples: np.ndarray) -> Shape:
        return (1, examples.shape[1] - 1, 1)

    def picture(self, example: np.ndarray) -> np.ndarray:
        """A row of probabilities for each step."""
        return np.rint(255 * example[1:]).astype(np.uint8)

    def class_names(
        self, examples: np.ndarray, given: Sequence[str] | None, labels: Sequence[ArrayLike]
    ) -> Sequence[str]:
        count = examples.shape[2]
        if given is not None and len(given) != count:
            raise RevealError(f"the traces have {count} classes, but {len(given)} are named")
        if given is not None:
            return given
        found = {label for part in labels for label in np.ravel(part).tolist()}
        if any(isinstance(label, str) for label in found) and not found <= set(
            map(str, range(count))
        ):
            raise RevealError(
                "text labels do not say which column of the traces is which: give classes"
            )
        first = int(found == set(range(1, count + 1)))
        return [str(first + column) for column in range(count)]
