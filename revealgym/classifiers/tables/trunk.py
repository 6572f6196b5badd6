"""Set networks in NumPy, from a row's values up to their last hidden layer.

Each column's value has an embedding. Those of the columns that show are summed, and a few layers
read the sum. Several networks of one shape lie along the first axis of every array.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from revealgym.classifiers.arrays import ZERO, relu_in_place

BLOCK = 2**16  # hidden values at a time, which keeps them in the processor's cache
Layers = Sequence[tuple[np.ndarray, np.ndarray]]  # weights (networks, in, out) and biases


@dataclass(frozen=True, eq=False)
class Coder:
    """A column has a bin for a missing value, and then one for each category or knot.

    From a cut to the end of its span, a number moves evenly from one bin to the next.
    """

    categories: np.ndarray  # how many each column has, or 0 for numbers
    cuts: np.ndarray  # (networks, columns, cuts)
    spans: np.ndarray  # likewise

    @cached_property
    def sizes(self) -> np.ndarray:
        return 2 + np.where(self.categories > 0, self.categories, self.cuts.shape[2])

    @cached_property
    def firsts(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def _slopes(self) -> np.ndarray:
        return 1 / np.maximum(self.spans.astype(float), 1e-200)

    @cached_property
    def _has_categories(self) -> bool:
        return bool(self.categories.any())

    def places(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Where each value lies among its column's bins, (networks, values)."""
        risen = (values[:, None] - self.cuts.take(columns, 1)) * self._slopes.take(columns, 1)
        own = np.add.reduce(np.minimum(relu_in_place(risen), 1, out=risen), 2)
        if self._has_categories:
            own = np.where(self.categories[columns] > 0, values, own)
        return np.fmax(own + 1, 0)  # a missing value is NaN, and gets 0


@dataclass(frozen=True, eq=False)
class Trunk:
    coder: Coder
    embeddings: np.ndarray  # (networks, bins, width)
    nothing: np.ndarray  # (networks, width): the sum of no column
    layers: Layers

    def __len__(self) -> int:
        return len(self.nothing)

    def of_networks(self, some: slice) -> "Trunk":
        coder = Coder(self.coder.categories, self.coder.cuts[some], self.coder.spans[some])
        layers = [(weight[some], bias[some]) for weight, bias in self.layers]
        return Trunk(coder, self.embeddings[some], self.nothing[some], layers)

    def empty(self, count: int) -> np.ndarray:
        """The sums (networks, count, width) of rows of which nothing shows."""
        return self.nothing[:, None].repeat(count, 1)

    def blocks(self, count: int, rows_each: int = 1) -> Iterator[slice]:
        size = max(BLOCK // (self.nothing.size * rows_each), 1)
        return (slice(start, start + size) for start in range(0, count or 1, size))

    @cached_property
    def _firsts(self) -> np.ndarray:
        """Each column's first bin, among those of all networks."""
        return np.arange(len(self))[:, None] * self.embeddings.shape[1] + self.coder.firsts

    def embed(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(networks, values, width), between the embeddings of the two nearest bins."""
        shares, lower = np.modf(self.coder.places(values, columns))
        bins = self._firsts.take(columns, 1) + lower.astype(np.int64)
        table = self.embeddings.reshape(-1, self.embeddings.shape[2])
        below = table.take(bins, 0)
        rise = table.take(bins + 1, 0, mode="clip")
        rise -= below
        rise *= shares[..., None].astype(np.float32)
        below += rise
        return below

    def add(self, sums: np.ndarray, examples: np.ndarray, new: np.ndarray) -> None:
        """Add the `new` columns of these rows to their sums."""
        rows, columns = new.nonzero()
        values = examples[rows, columns]
        counts = np.bincount(rows, minlength=len(new))
        firsts = counts.cumsum() - counts
        for turn in range(counts.max(initial=0)):
            some = slice(None) if turn < counts.min() else np.flatnonzero(counts > turn)
            cells = firsts[some] + turn
            sums[:, some] += self.embed(values[cells], columns[cells])

    def with_each(self, sums: np.ndarray, rows: np.ndarray, additions: np.ndarray) -> np.ndarray:
        """The sums with the columns of each addition, (networks, additions, rows, width)."""
        owners, columns = additions.nonzero()
        embedded = self.embed(rows.T[columns].ravel(), columns.repeat(len(rows)))
        embedded = embedded.reshape(len(self), len(columns), *sums.shape[1:])
        if np.array_equal(owners, range(len(additions))):  # one column each
            return np.add(embedded, sums[:, None], out=embedded)
        totals = sums[:, None].repeat(len(additions), 1)
        for place, owner in enumerate(owners):
            totals[:, owner] += embedded[:, place]
        return totals

    def sums(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        sums = self.empty(len(examples))
        self.add(sums, examples, shown)
        return sums

    def read(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums at a standard size, and the last hidden layer."""
        size = np.sqrt(np.vecdot(sums, sums) / sums.shape[-1] + 1e-6)
        normed = sums / size[..., None]
        return normed, relu_in_place(through(self.layers, np.maximum(normed, ZERO)))

    def features(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """What a head reads that chooses the next unit, (networks, rows, 2 × width)."""
        return np.concatenate(self.read(self.sums(examples, shown)), 2)

    def arrays(self) -> dict[str, np.ndarray]:
        own = {"embeddings": self.embeddings, "nothing": self.nothing}
        coder = self.coder
        own |= {"categories": coder.categories, "cuts": coder.cuts, "spans": coder.spans}
        return own | named("hidden", self.layers)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        coder = Coder(arrays["categories"], arrays["cuts"], arrays["spans"])
        if coder.sizes.sum() != arrays["embeddings"].shape[1]:
            raise ValueError("its columns do not fit its arrays")
        return cls(coder, arrays["embeddings"], arrays["nothing"], layers_in(arrays, "hidden"))


def through(layers: Layers, values: np.ndarray) -> np.ndarray:
    """Each network's outputs, with a ReLU between two layers."""
    for number, (weight, bias) in enumerate(layers):
        values = (relu_in_place(values) if number else values) @ weight
        values += bias
    return values


def named(name: str, layers: Layers) -> dict[str, np.ndarray]:
    weights = {f"{name}.{number}": weight for number, (weight, _) in enumerate(layers)}
    return weights | {f"{name}_bias.{number}": bias for number, (_, bias) in enumerate(layers)}


def layers_in(arrays: Mapping[str, np.ndarray], name: str) -> Layers:
    count = sum(key.startswith(f"{name}.") for key in arrays)
    return [(arrays[f"{name}.{n}"], arrays[f"{name}_bias.{n}"]) for n in range(count)]
