"""The orders in which an image's pixels, rows or patches can appear."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from revealgym._support.files import sha256
from revealgym.errors import RevealError, check_choice
from revealgym.units import rank_of

ORDERS = ("raster", "columns", "centre-out", "random")
RANDOM_SEED = 0


@dataclass(frozen=True)
class Order:
    """An image cut into units (pixels, rows or patches), and the sequence in which they appear.

    Units are numbered row by row. Those at the right and bottom edges may be smaller.
    """

    height: int
    width: int
    unit: tuple[int, int] = (1, 1)  # its height and width
    sequence: tuple[int, ...] | None = field(default=None, repr=False)  # None counts upward
    name: str = field(default="raster", compare=False)

    @cached_property
    def grid(self) -> tuple[int, int]:
        """How many units there are, down and across."""
        return -(-self.height // self.unit[0]), -(-self.width // self.unit[1])

    @cached_property
    def units(self) -> np.ndarray:
        """The units, as they appear."""
        return np.array(self.sequence or range(self.grid[0] * self.grid[1]))

    @cached_property
    def unit_of(self) -> np.ndarray:
        """The unit of each pixel, (height, width)."""
        row, column = np.indices((self.height, self.width))
        return row // self.unit[0] * self.grid[1] + column // self.unit[1]

    @cached_property
    def sizes(self) -> np.ndarray:
        """The pixels in each unit."""
        return np.bincount(self.unit_of.ravel())

    @cached_property
    def rank(self) -> np.ndarray:
        """How many pixels appear before each pixel, (height, width)."""
        return rank_of(self.unit_of, self.units)

    @property
    def line(self) -> int:
        """The pixels in a line of the sweep."""
        return self.height if self.name == "columns" else self.width

    def window(self, unit: int) -> tuple[slice, slice]:
        """The rows and columns of a unit."""
        (row, column) = divmod(unit, self.grid[1])
        (tall, wide) = self.unit
        return slice(row * tall, (row + 1) * tall), slice(column * wide, (column + 1) * wide)

    def to_json(self) -> str | list[int]:
        """The `order` keyword that gives this order."""
        return self.name if self.name in ORDERS else self.units.tolist()


def make_order(given: str | Sequence[int], raster: Order) -> Order:
    """The units of `raster` in the order that a user named or listed."""
    count = len(raster.units)
    if isinstance(given, str):
        check_choice("order", given, ORDERS)
        units = _named(given, raster)
        name = given
    else:
        units = check_permutation("order", given, count)
        name = "raster" if (units == raster.units).all() else f"list {sha256(units)[:7]}"
    return (
        raster if name == "raster" else replace(raster, sequence=tuple(units.tolist()), name=name)
    )


def check_permutation(name: str, given: Sequence[int], count: int) -> np.ndarray:
    values = np.array(given, object)
    is_whole = values.ndim == 1 and all(isinstance(value, int | np.integer) for value in values)
    if not is_whole:
        problem = "it is not a flat list of integers"
    elif len(values) != count:
        problem = f"it has {len(values)} entries"
    elif missing := set(range(count)) - set(values):
        problem = f"it lacks {min(missing)}"
    else:
        return values.astype(np.int64)
    raise RevealError(f"{name} must be a permutation of 0 to {count - 1}, and {problem}")


def _named(name: str, raster: Order) -> np.ndarray:
    row, column = np.divmod(raster.units, raster.grid[1])
    if name == "columns":
        return column.argsort(kind="stable")
    if name == "centre-out":
        distance = (2 * row - row.max()) ** 2 + (2 * column - column.max()) ** 2
        return distance.argsort(kind="stable")
    return random_order(len(row)) if name == "random" else raster.units


def random_order(count: int) -> np.ndarray:
    # NumPy promises that this legacy stream never changes.
    return np.random.RandomState(RANDOM_SEED).permutation(count)
