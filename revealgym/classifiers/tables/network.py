"""The default classifier of tables: a set network, as for patches, which runs in NumPy.

Each column's value falls in a bin, and each bin has an embedding. Those of the columns that show
are summed, and a small head reads the sum.
"""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from revealgym._support.formats import digest_of, read_arrays
from revealgym.classifiers.arrays import set_head
from revealgym.classifiers.base import Classifier, Reader
from revealgym.classifiers.fitted import save_fitted, saved_identity
from revealgym.classifiers.tables.folds import Folds
from revealgym.errors import RevealError
from revealgym.kinds.tables import Tables
from revealgym.rules import Rules
from revealgym.state import State

NAME = "set"
FILE = "set.safetensors"
CUTS = 15


class Bins:
    """A column has a bin for a missing value, and then one for each range or category."""

    def __init__(self, kind: Tables) -> None:
        self.is_category = np.array([bool(known) for known in kind.categories])
        self.sizes = 2 + np.array([len(known) or CUTS for known in kind.categories])
        self.firsts = self.sizes.cumsum() - self.sizes

    def of(self, values: np.ndarray, columns: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """The bin of each value, given its column and that column's cuts."""
        ranges = (values[..., None] > cuts).sum(-1)
        own = np.where(np.isnan(values), -1, np.where(self.is_category[columns], values, ranges))
        return self.firsts[columns] + 1 + own.astype(np.int64)


@dataclass(frozen=True)
class Weights:
    cuts: np.ndarray  # (columns, CUTS)
    embeddings: np.ndarray  # (bins, width)
    nothing: np.ndarray  # the sum of no column
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray


class SetNetwork(Classifier):
    is_quick = True

    def __init__(self, kind: Tables, weights: Weights) -> None:
        self.kind = kind
        self.classes = len(weights.output_bias)
        self.weights = weights
        self._bins = Bins(kind)
        self._head = [(weights.hidden, weights.hidden_bias), (weights.output, weights.output_bias)]

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        sums = np.tile(self.weights.nothing, (len(examples), 1))
        return self.predict(sums, examples, np.arange(len(examples)), shown)

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        sums = np.tile(self.weights.nothing, (len(examples), 1))
        rank = self.kind.own_order if rank is None else rank
        traces = np.empty((len(sums), len(counts), self.classes), np.float32)
        rows = np.arange(len(sums))
        for step, (before, count) in enumerate(zip([0, *counts], counts, strict=False)):
            new = np.broadcast_to((before <= rank) & (rank < count), examples.shape)
            traces[:, step] = self.predict(sums, examples, rows, new)
        return traces

    def predict(
        self, sums: np.ndarray, examples: np.ndarray, index: np.ndarray, new: np.ndarray
    ) -> np.ndarray:
        """Add the `new` columns of `examples[index]` to the sums, and return the probabilities."""
        rows, columns = np.divmod(np.flatnonzero(new), new.shape[1])
        bins = self._bins.of(examples[index[rows], columns], columns, self.weights.cuts[columns])
        counts = np.bincount(rows, minlength=len(sums))
        firsts = counts.cumsum() - counts
        for turn in range(counts.max(initial=0)):
            some = slice(None) if turn < counts.min() else np.flatnonzero(counts > turn)
            sums[some] += self.weights.embeddings.take(bins[firsts[some] + turn], 0)
        return set_head(sums, self._head)

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return _Sums(self, rules, count)


class _Sums(Reader):
    def __init__(self, network: SetNetwork, rules: Rules, count: int) -> None:
        super().__init__(network.classify, network.kind, rules)
        self._network = network
        self._sums = np.tile(network.weights.nothing, (count, 1))

    def start(self, slots: np.ndarray) -> None:
        self._sums[slots] = self._network.weights.nothing

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        sums = self._sums[slots]
        new = self._rules.units.of_cell == state.latest[slots, None]
        probabilities = self._network.predict(sums, examples, state.index[slots], new)
        self._sums[slots] = sums
        return probabilities


class SetNetworks(Folds):
    def for_deployment(self) -> "SetNetworks":
        identity = self.identity.anonymous()
        return SetNetworks(identity, self.kind, self.models, self.prior, self.folds[:0])

    def save(self, folder: Path) -> bool:
        kind = self.kind
        assert isinstance(kind, Tables)
        weights = [model.weights for model in self.models if isinstance(model, SetNetwork)]
        arrays = {
            f.name: np.stack([getattr(each, f.name) for each in weights]) for f in fields(Weights)
        }
        arrays |= {"prior": self.prior, "folds": self.folds}
        save_fitted(folder / FILE, "set", self.identity, arrays, **kind.to_json())
        return True


def load_set(folder: Path) -> Folds:
    about, arrays = read_arrays(folder / FILE, "set")
    try:
        if about["arrays_sha256"] != digest_of(arrays):
            raise ValueError("its arrays do not match their hash")
        identity = saved_identity(folder, about, arrays)
        kind = Tables.from_json(about)
        if (Bins(kind).sizes.sum(), len(identity.class_names)) != (
            arrays["embeddings"].shape[1],
            len(arrays["prior"]),
        ):
            raise ValueError("its columns or classes do not fit its arrays")
        each = zip(*(arrays[field.name] for field in fields(Weights)), strict=True)
        models = [SetNetwork(kind, Weights(*weights)) for weights in each]
    except (LookupError, TypeError, ValueError) as error:
        raise RevealError(f"{folder / FILE} is damaged: {error!r}") from error
    return SetNetworks(identity, kind, models, arrays["prior"], arrays["folds"])
