"""When each cell of a feature map changes, as an image appears.

A cell changes only at the steps that reveal a pixel in its receptive field. So a map is kept as a
list of *versions*, one for each cell and step at which that cell changes. A version is computed
from the versions of its inputs that were current at its step. Which those are depends on the
image's size alone, so they are looked up once.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Versions:
    """Sorted keys `cell * steps + step`. The row `len(self)` stands for a cell outside the map."""

    keys: np.ndarray
    sides: tuple[int, ...]
    steps: int

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def cells(self) -> int:
        return self.sides[0] * self.sides[1]

    @cached_property
    def by_cell(self) -> np.ndarray:
        """(cells, most versions): each cell's rows, of which the last is repeated."""
        first = np.searchsorted(self.keys, np.arange(self.cells + 1) * self.steps)
        return np.minimum(first[:-1, None] + np.arange(np.diff(first).max()), first[1:, None] - 1)

    def current(self, keys: np.ndarray) -> np.ndarray:
        """The row that holds each of these cells at its step."""
        return np.searchsorted(self.keys, keys, "right") - 1

    def through(self, windows: np.ndarray, sides: tuple[int, ...]) -> tuple["Versions", np.ndarray]:
        """The versions of a map whose cells read `windows`, and the rows that each of them reads.

        `windows` is (cells, taps), with -1 outside this map.
        """
        changes = np.pad(self.keys[self.by_cell] % self.steps, ((0, 1), (0, 0)))
        keys = np.unique(np.arange(len(windows))[:, None, None] * self.steps + changes[windows])
        keys = np.union1d(keys, np.arange(len(windows)) * self.steps)
        cell, step = np.divmod(keys, self.steps)
        rows = self.current(windows[cell] * self.steps + step[:, None])
        return Versions(keys, sides, self.steps), np.where(windows[cell] < 0, len(self), rows)


def windows_of(
    inputs: tuple[int, ...], outputs: tuple[int, ...], *geometry: list[int]
) -> np.ndarray:
    """The cells that each output reads. `geometry` is the size, stride, padding and dilation."""
    size, stride, padding, dilation = (np.broadcast_to(each, 2) for each in geometry)
    rows, columns = (
        np.add.outer(
            np.arange(outputs[axis]) * stride[axis], np.arange(size[axis]) * dilation[axis]
        )
        - padding[axis]
        for axis in (0, 1)
    )
    rows = rows[:, None, :, None]
    columns = columns[None, :, None, :]
    inside = (rows >= 0) & (rows < inputs[0]) & (columns >= 0) & (columns < inputs[1])
    return np.where(inside, rows * inputs[1] + columns, -1).reshape(-1, size.prod())
