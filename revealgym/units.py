"""An example as a set of units, each with a price.

A *cell* is the least that can show: a pixel, a time point, a column. A *unit* is the cells that
one step reveals together. A kind cuts its examples into units, and the rest of the game counts
only their prices.

Take four cells a, b, c and d, in the units 0 = (a, b), 1 = (c) and 2 = (d). If waits reveal the
last unit first, then `order` is [2, 0, 1], `counts` is [0, 1, 3, 4] and `rank` is [1, 2, 3, 0].
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from revealgym._support.files import sha256
from revealgym.errors import RevealError, check_integer


@dataclass(frozen=True, eq=False)
class Units:
    rank: np.ndarray = field(repr=False)  # for each cell, how many appear before it under waits
    counts: np.ndarray = field(repr=False)  # the cells that show after each wait, from 0
    prices: np.ndarray = field(repr=False)  # of each unit; whole numbers or not
    order: np.ndarray = field(repr=False)  # the units, as waits reveal them
    may_pick: bool = False  # whether the agent may name the next unit
    line: int = 0  # the price of one line of a sweep, if cells lie in lines
    keywords: dict[str, Any] = field(default_factory=dict)  # that cut these units again
    signature: dict[str, Any] = field(default_factory=dict, repr=False)  # for a policy to record
    # Under a deadline, a unit that costs too much is masked. Or else it ends the episode.
    masks_unaffordable: bool = field(default=False, kw_only=True)
    names: tuple[str, ...] = field(default=(), kw_only=True)  # of the units, if they have any

    @classmethod
    def in_stretches(
        cls, rank: np.ndarray, size: int | None, steps: int | None, **about: Any
    ) -> Self:
        """Each wait reveals `size` cells, or one of `steps` even shares. A cell costs 1."""
        if steps is not None and size is not None:
            raise RevealError("steps goes neither with pixels_per_step nor with patches")
        if steps is None:
            size = check_integer("pixels_per_step", 1 if size is None else size, 1, rank.size)
            counts = np.append(np.arange(0, rank.size, size), rank.size)
        else:
            steps = check_integer("steps", steps, 1, 2**16)
            counts = even_steps(rank.size, steps)
        units = cls(rank, counts, np.diff(counts), np.arange(len(counts) - 1), **about)
        units.keywords.update(pixels_per_step=size, steps=steps)
        units.signature.update(
            pixels_per_step=counts.item(1), **({"steps": steps} if steps else {})
        )
        return units

    @classmethod
    def to_pick(
        cls, of_cell: np.ndarray, prices: np.ndarray, order: np.ndarray, **about: Any
    ) -> Self:
        """The agent picks among units, and `of_cell` says to which one each cell belongs."""
        counts = np.append(0, np.bincount(of_cell.ravel())[order].cumsum())
        return cls(rank_of(of_cell, order), counts, prices, order, may_pick=True, **about)

    def within(self, is_late: Callable[[float], bool]) -> Self:
        """These units, with those last that waits would skip, so that a trace follows the waits."""
        paid = 0.0
        skipped = np.zeros(len(self.prices), bool)
        for unit, price in enumerate(self.prices.tolist()):
            skipped[unit] = is_late(paid + price)
            paid += 0 if skipped[unit] else price
        order = skipped.argsort(kind="stable")
        picked = Units.to_pick(self.of_cell, self.prices, order)
        return replace(self, rank=picked.rank, counts=picked.counts, order=order)

    @cached_property
    def of_cell(self) -> np.ndarray:
        return self.order[self.counts.searchsorted(self.rank, "right") - 1]

    @cached_property
    def cells(self) -> np.ndarray:
        """The flat positions of the cells, as waits reveal them."""
        return self.rank.argsort(None)

    @cached_property
    def in_own_order(self) -> bool:
        """Whether waits reveal the cells as they are stored."""
        return bool((np.diff(self.rank.ravel()) == 1).all())

    @property
    def schedule(self) -> tuple[np.ndarray, ...]:
        """What `Classifier.trace` takes after the examples, to follow the waits."""
        return (self.counts,) if self.in_own_order else (self.counts, self.rank)

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and columns in which a person sees the units to pick."""
        return 1, len(self.prices)

    @property
    def side(self) -> int:
        """Of a unit to pick, if those are squares in a picture."""
        return 0

    def place(self, unit: int) -> Any:
        """The index of a unit's cells."""
        return np.flatnonzero(self.of_cell == unit)

    @cached_property
    def sha256(self) -> str:
        """Of all that the units add to an observation."""
        text = repr((self.rank.shape, self.may_pick, self.line)).encode()
        return sha256(text, self.rank, self.counts, self.prices, self.order)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Units) and self.sha256 == other.sha256

    def __hash__(self) -> int:
        return hash(self.sha256)


def rank_of(of_cell: np.ndarray, order: np.ndarray) -> np.ndarray:
    """For each cell, how many appear before it. Within a unit they keep their own order."""
    return order.argsort()[of_cell].argsort(None, kind="stable").argsort().reshape(of_cell.shape)


def even_steps(total: int, steps: int) -> np.ndarray:
    """How much shows after each of `steps` steps, from 0. A short input gets fewer."""
    return np.unique(-(-np.arange(steps + 1) * total // steps))
