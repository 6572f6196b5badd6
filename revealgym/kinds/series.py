"""Time series: their one form, and their picture."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from revealgym import limits
from revealgym.errors import RevealError, warn
from revealgym.kinds.base import Kind

WILD_VALUES, WILD_GAP = 3, 100  # so many distinct values, this many times farther out than the rest
PLOT = 280  # the side of a picture
LINES = (
    (255, 255, 255),
    (255, 170, 60),
    (90, 200, 255),
    (120, 230, 160),
    (240, 150, 200),
    (250, 235, 90),
)


class Series(Kind):
    """float32 (N, channels, length). NaN stands for a missing value, and pads a short series."""

    name = one = many = "series"
    measure = "time points"
    is_temporal = True
    own_methods = ("stopping-rule", "economy", "calimera", "teaser")

    @classmethod
    def checked(cls, parts: Sequence[Any]) -> list[np.ndarray]:
        series = _as_series([padded(part) for part in parts])
        for part in series:
            for channel in np.flatnonzero(np.isfinite(usual_reach(part)[1]))[:1]:
                wild = part[:, channel].flat[np.nanargmax(np.abs(part[:, channel]))]
                warn(
                    f"channel {channel} holds {wild:.10g}, far from all its other values: if that "
                    "stands for a missing value, make it NaN"
                )
        return series

    def check_axes(self) -> None:
        channels, length = self.shape
        if channels > length:
            raise RevealError(
                f"the series have {channels} channels of {length} points, so their axes seem "
                "swapped: give (N, channels, length), as series.swapaxes(1, 2) does. If they are "
                f"right, say shape=({channels}, {length}) to load_dataset, or --shape"
            )

    def shortest(self, examples: np.ndarray) -> int:
        padding = np.isnan(examples[..., ::-1]).all(1).argmin(1)
        return self.size - int(padding.max())

    def picture(self, example: np.ndarray) -> np.ndarray:
        return _line_plot(example, PLOT)

    def partly(self, example: np.ndarray, shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scaled to what shows, since the whole series' scale would tell of later values."""
        picture = self.picture(np.where(shown, example, np.nan))
        return picture, self.stretched(shown, picture)

    def arriving(self, values: np.ndarray, scale: str = "") -> np.ndarray:
        if values.dtype == object:  # as None and a row of a mixed data frame give
            with contextlib.suppress(TypeError, ValueError):
                values = values.astype(float)
        channels = self.shape[0]
        is_flat = values.shape == (channels,) or (channels == 1 and values.ndim < 2)
        if values.dtype.kind not in "biuf" or (np.abs(values * 1.0) > np.finfo("f").max).any():
            raise RevealError("values must be finite numbers, or NaN where one is missing")
        if not is_flat and (values.ndim != 2 or len(values) != channels):
            raise RevealError(
                f"feed one time point of shape ({channels},), or several of shape ({channels}, "
                f"points), not {values.shape}"
            )
        return super().arriving(values)


def padded(values: Any) -> np.ndarray:
    """(N, channels, length) from an array, or from a list of series that differ in length."""
    try:
        if hasattr(values, "shape") and np.asarray(values).dtype != object:
            array = np.asarray(values)
            return array[:, None] if array.ndim == 2 else array
        cases = [_as_case(case) for case in getattr(values, "values", values)]
    except (TypeError, ValueError) as error:
        raise RevealError(
            f"each series must be numbers, with channels of one length: {error}"
        ) from error
    shapes = {case.shape[:-1] for case in cases}
    if len(shapes) != 1 or cases[0].ndim != 2:
        raise RevealError(
            f"all series must be (channels, length) with the same channels, not {shapes}"
        )
    shape = len(cases), len(cases[0]), max(case.shape[1] for case in cases)
    limits.check_series(shape)
    array = np.full(shape, np.nan, np.float32)
    for row, case in zip(array, cases, strict=True):
        row[:, : case.shape[1]] = case
    return array


def usual_reach(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's median, and how far from it all but a few wild values lie, or else inf."""
    centres = np.zeros(series.shape[1])
    reaches = np.full(series.shape[1], np.inf)
    for channel, values in enumerate(series.swapaxes(0, 1)):
        values = values[~np.isnan(values)]
        if len(values):
            centres[channel] = np.median(values[:: len(values) // 10_000 + 1])
            distances = np.abs(values - centres[channel])
            for _ in range(WILD_VALUES):
                farthest = distances.max(initial=0)
                distances = distances[distances < farthest]
                rest = distances.max(initial=0)
                if 0 < WILD_GAP * rest < farthest and 2 * len(distances) > len(values):
                    reaches[channel] = rest
    return centres, reaches


def _as_case(case: Any) -> np.ndarray:
    """A row of sktime's nested frame holds a pandas Series for each channel."""
    if getattr(case, "dtype", None) == np.dtype(object) and np.ndim(case[0]):
        return np.vstack([np.asarray(channel, np.float32) for channel in case])
    return np.atleast_2d(np.asarray(case, np.float32))


def _as_series(parts: Sequence[np.ndarray]) -> list[np.ndarray]:
    """float32, with every split padded to the longest series."""
    for part in parts:
        if part.ndim != 3 or not part.size or part.dtype.kind not in "biuf":
            raise RevealError(
                f"series must be numbers of shape (N, length) or (N, channels, length), not "
                f"{part.dtype} of shape {part.shape}"
            )
    length = max(part.shape[2] for part in parts)
    checked = []
    for part in parts:
        limits.check_series((*part.shape[:2], length))
        with np.errstate(over="ignore"):
            values = np.array(part, np.float32, order="C")
        infinite = np.flatnonzero(np.isinf(values).any((1, 2)))
        if len(infinite):
            raise RevealError(
                f"series {infinite[0]} holds infinity, or a value too large for float32"
            )
        checked.append(
            np.pad(values, ((0, 0), (0, 0), (0, length - part.shape[2])), constant_values=np.nan)
        )
    return checked


def _line_plot(example: np.ndarray, side: int) -> np.ndarray:
    """uint8 (side, side, 3): the first few channels on black, with gaps for missing values."""
    from PIL import Image, ImageDraw  # slow to import

    image = Image.new("RGB", (side, side))
    values = example[: len(LINES)].astype(float)
    if np.isfinite(values).any():
        low = np.nanmin(values)
        span = np.nanmax(values) - np.nanmin(values)
        across = (np.arange(values.shape[1]) + 0.5) * side / values.shape[1]
        down = side * (0.92 - 0.84 * (values - low) / span if span else 0.5 + 0 * values)
        for channel, colour in zip(down, LINES, strict=False):
            known = np.flatnonzero(np.isfinite(channel))
            for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
                points = np.column_stack([across[run], channel[run]]).repeat(2, 0).ravel().tolist()
                ImageDraw.Draw(image).line(points, colour, max(side // 120, 1))
    return np.array(image)
