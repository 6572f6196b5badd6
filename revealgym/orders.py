"""The order: what a wait reveals. Whatever masks or draws an image asks it which pixels show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Order:
    """The pixels of an image, row by row."""

    height: int
    width: int

    @property
    def name(self) -> str:
        return "raster"

    @cached_property
    def rank(self) -> np.ndarray:
        """How many pixels appear before each pixel, (height, width)."""
        return np.arange(self.height * self.width).reshape(self.height, self.width)

    @cached_property
    def pixels(self) -> np.ndarray:
        """The flat positions of the pixels, as they appear."""
        return self.rank.argsort(None)

    @property
    def line(self) -> int:
        """The pixels in a line of the sweep."""
        return self.width

    def visible(self, seen: ArrayLike) -> np.ndarray:
        """Which pixels show once `seen` of them have appeared, (..., height, width)."""
        return self.rank < np.asarray(seen)[..., None, None]
