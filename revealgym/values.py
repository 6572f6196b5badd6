"""The values that show, as the numbers that observation="flat" appends."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from revealgym._support.formats import Json
from revealgym.data import Dataset
from revealgym.data.splits import fair_order
from revealgym.errors import RevealError
from revealgym.kinds.base import Kind
from revealgym.kinds.images import Images

SAMPLE = 2000  # examples that set the mean and scale
FURTHEST = 5  # standard deviations
MOST_CATEGORIES = 32  # the commonest of a column


@dataclass(frozen=True, eq=False)
class ValueCoder:
    """Scaled numbers, one-hot categories and flags for missing values. All are 0 while hidden.

    A position counts an example's values as `Kind.values_of` lays them out.
    """

    numbers: np.ndarray  # (count, 3): the position, mean and scale of each
    categories: np.ndarray  # (count, 2): a position and a code
    gaps: np.ndarray  # (count,): the positions at which a value may be missing

    @classmethod
    def of_pixels(cls, kind: Images) -> Self:
        positions = np.arange(np.prod(kind.shape))
        numbers = np.c_[positions, np.zeros(len(positions)), np.full(len(positions), 255)]
        return cls(numbers, np.zeros((0, 2), np.int64), np.zeros(0, np.int64))

    @classmethod
    def fitted_on(cls, data: Dataset) -> Self:
        """It standardises by "train"."""
        examples, labels = data.split("train")
        examples = examples[np.sort(fair_order(labels)[:SAMPLE])]
        if data.scaling:
            examples = data.scaling.apply(examples)
        values = data.kind.values_of(examples).astype(np.float32)
        known = np.ma.masked_invalid(values.astype(float))
        scale = known.std(0).filled(0)
        numbers = np.c_[np.arange(len(scale)), known.mean(0).filled(0), scale]
        is_number = scale > 0
        categories = []
        for column in np.flatnonzero([bool(each) for each in getattr(data.kind, "categories", ())]):
            is_number[column] = False
            codes, counts = np.unique(known[:, column].compressed(), return_counts=True)
            commonest = codes[(-counts).argsort(kind="stable")[:MOST_CATEGORIES]]
            categories += [(column, code) for code in commonest]
        pairs = np.array(categories, np.int64).reshape(-1, 2)
        return cls(numbers[is_number], pairs, np.flatnonzero(np.isnan(values).any(0)))

    @cached_property
    def positions(self) -> np.ndarray:
        """The value that each entry is made from."""
        return np.r_[self.numbers[:, 0].astype(np.int64), self.categories[:, 0], self.gaps]

    def __len__(self) -> int:
        return len(self.positions)

    def code(self, values: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """float32 (N, entries), from values (N, positions) and the cells that show (N, cells)."""
        coded = values.take(self.positions, 1).astype(np.float32)
        first_gap = len(coded.T) - len(self.gaps)
        numbers, categories, gaps = np.split(coded, [len(self.numbers), first_gap], 1)
        numbers -= self._means
        numbers /= self._scales
        numbers.clip(-FURTHEST, FURTHEST, out=numbers)
        if values.dtype.kind == "f":
            numbers[np.isnan(numbers)] = 0
        categories[:] = categories == self.categories[:, 1]
        gaps[:] = np.isnan(gaps)
        coded *= shown.take(self.positions, 1, mode="wrap")  # each channel has the same cells
        return coded

    @cached_property
    def _means(self) -> np.ndarray:
        return self.numbers[:, 1].astype(np.float32)

    @cached_property
    def _scales(self) -> np.ndarray:
        return self.numbers[:, 2].astype(np.float32)

    def to_json(self) -> Json:
        return {name: getattr(self, name).tolist() for name in ("numbers", "categories", "gaps")}

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        numbers = np.array(stored["numbers"], float).reshape(-1, 3)
        categories = np.array(stored["categories"], np.int64).reshape(-1, 2)
        return cls(numbers, categories, np.array(stored["gaps"], np.int64))


def coder_for(kind: Kind, data: Dataset | None) -> ValueCoder:
    if isinstance(kind, Images):
        return ValueCoder.of_pixels(kind)
    if data is None:
        raise RevealError('observation="flat" standardises the values by "train": give dataset=')
    return ValueCoder.fitted_on(data)
