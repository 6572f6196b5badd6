"""The default classifier of tables: set networks, which run in NumPy."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from revealgym._support.formats import digest_of, read_arrays
from revealgym.classifiers.arrays import softmax
from revealgym.classifiers.base import Classifier, Identity, Reader
from revealgym.classifiers.fitted import save_fitted, saved_identity
from revealgym.classifiers.tables.folds import Folds
from revealgym.classifiers.tables.trunk import Layers, Trunk, layers_in, named, through
from revealgym.errors import RevealError
from revealgym.kinds.tables import Tables
from revealgym.rules import Rules
from revealgym.state import State

NAME = "set"
FILE = "set.safetensors"


class SetNetwork(Classifier):
    """The mean of one or more networks."""

    is_quick = True

    def __init__(self, kind: Tables, trunk: Trunk, output: Layers) -> None:
        self.kind = kind
        self.trunk = trunk
        self.output = output
        self.classes = output[-1][0].shape[2]

    def of_networks(self, some: slice) -> "SetNetwork":
        assert isinstance(self.kind, Tables)
        output = [(weight[some], bias[some]) for weight, bias in self.output]
        return SetNetwork(self.kind, self.trunk.of_networks(some), output)

    def head(self, sums: np.ndarray) -> np.ndarray:
        """The probabilities (rows, K)."""
        each = softmax(through(self.output, self.trunk.read(sums)[1]))
        return each[0] if len(each) == 1 else np.add.reduce(each) / len(each)

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        blocks = self.trunk.blocks(len(examples))
        return np.concatenate([self.head(self.trunk.sums(examples[b], shown[b])) for b in blocks])

    def classify_with_each(
        self, examples: np.ndarray, shown: np.ndarray, additions: np.ndarray
    ) -> np.ndarray:
        probabilities = np.empty((len(additions), len(examples), self.classes), np.float32)
        trunk = self.trunk
        for block in trunk.blocks(len(examples)):
            rows = examples[block]
            before = trunk.sums(rows, np.broadcast_to(shown, rows.shape))
            for some in trunk.blocks(len(additions), len(rows)):
                sums = trunk.with_each(before, rows, additions[some])
                found = self.head(sums.reshape(len(trunk), -1, sums.shape[3]))
                probabilities[some, block] = found.reshape(-1, len(rows), self.classes)
        return probabilities

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        rank = self.kind.own_order if rank is None else rank
        traces = np.empty((len(examples), len(counts), self.classes), np.float32)
        for block in self.trunk.blocks(len(examples)):
            rows = examples[block]
            sums = self.trunk.empty(len(rows))
            for step, (before, count) in enumerate(zip([0, *counts], counts, strict=False)):
                for column in np.argwhere((before <= rank) & (rank < count)):
                    sums += self.trunk.embed(rows[:, column.item()], column)
                traces[block, step] = self.head(sums)
        return traces

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return _Sums(self, rules, count)


class _Sums(Reader):
    """A running sum for each episode, so that a step costs the same however much shows."""

    def __init__(self, network: SetNetwork, rules: Rules, count: int) -> None:
        super().__init__(network.classify, network.kind, rules)
        self._network = network
        self._trunk = network.trunk
        self._sums = network.trunk.empty(count)
        self._columns = [rules.units.place(unit) for unit in range(rules.picks)]
        self._has_bundles = rules.picks < network.kind.size

    def start(self, slots: np.ndarray) -> None:
        self._sums[:, slots] = self._trunk.nothing[:, None]

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        parts = []
        for block in self._trunk.blocks(len(slots)):
            some = slots[block]
            sums = self._sums[:, some]
            rows = state.index[some]
            units = state.latest[some]
            if self._has_bundles:
                self._trunk.add(sums, examples[rows], self._rules.units.of_cell == units[:, None])
            else:
                sums += self._trunk.embed(examples[rows, units], units)
            self._sums[:, some] = sums
            parts.append(self._network.head(sums))
        return np.concatenate(parts)

    def read_one(self, example: np.ndarray, taken: np.ndarray, unit: int) -> np.ndarray:
        if taken.item(unit) == 1:
            self._sums[:, 0] = self._trunk.nothing
        columns = self._columns[unit]
        embedded = self._trunk.embed(example.take(columns), columns)
        self._sums += embedded.sum(1, keepdims=True) if self._has_bundles else embedded
        return self._network.head(self._sums)[0]


class Chooser(NamedTuple):
    """A head that maps the features of a `Trunk` to the log of each unit's gain."""

    layers: Layers
    of_cell: np.ndarray  # the units that it was fitted for


class SetNetworks(Folds):
    """A network for each fold, and then perhaps one that was fitted on the whole table.

    A new row is read by that one if it is there, and else by the mean of the others.
    """

    def __init__(
        self,
        identity: Identity,
        networks: SetNetwork,
        chooser: Chooser | None,
        prior: np.ndarray,
        folds: np.ndarray,
        has_whole: bool,
    ) -> None:
        count = len(networks.trunk) - has_whole
        models = [networks.of_networks(slice(fold, fold + 1)) for fold in range(count)]
        super().__init__(identity, networks.kind, models, prior, folds)
        self.for_new_rows = networks.of_networks(slice(count if has_whole else 0, None))
        self.answering = [self.for_new_rows]
        self.chooser = chooser  # of those networks
        self._networks = networks
        self.has_whole = has_whole

    def for_deployment(self) -> "SetNetworks":
        identity = self.identity.anonymous()
        return SetNetworks(identity, self.for_new_rows, None, self.prior, self.folds[:0], False)

    def save(self, folder: Path) -> bool:
        assert isinstance(self.kind, Tables)
        arrays = self._networks.trunk.arrays() | named("output", self._networks.output)
        arrays |= {"prior": self.prior, "folds": self.folds}
        if self.chooser:
            arrays |= named("chooser", self.chooser.layers) | {"units": self.chooser.of_cell}
        about = self.kind.to_json() | {"has_whole": self.has_whole}
        save_fitted(folder / FILE, "set", self.identity, arrays, **about)
        return True


def categories_of(kind: Tables) -> np.ndarray:
    return np.array([len(known) for known in kind.categories])


def load_set(folder: Path, identity: Identity | None = None, kind: Tables | None = None) -> Folds:
    about, arrays = read_arrays(folder / FILE, "set")
    try:
        if about["arrays_sha256"] != digest_of(arrays):
            raise ValueError("its arrays do not match their hash")
        identity = identity or saved_identity(folder, about, arrays)
        kind = kind or Tables.from_json(about)
        if about.get("has_steps"):
            arrays = _with_ramps(arrays)
        trunk = Trunk.from_arrays(arrays | {"categories": categories_of(kind)})
        networks = SetNetwork(kind, trunk, layers_in(arrays, "output"))
        if len(identity.class_names) != len(arrays["prior"]):
            raise ValueError("its classes do not fit its arrays")
        chooser = (
            Chooser(layers_in(arrays, "chooser"), arrays["units"]) if "units" in arrays else None
        )
        return SetNetworks(
            identity, networks, chooser, arrays["prior"], arrays["folds"], about["has_whole"]
        )
    except (LookupError, TypeError, ValueError) as error:
        raise RevealError(f"{folder / FILE} is damaged: {error!r}") from error


def _with_ramps(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays of versions 1 to 3, in which a number jumped to the next bin at each cut."""
    upgraded = arrays | {"spans": np.zeros_like(arrays["cuts"])}
    for name in "hidden", "output":
        upgraded |= named(name, [(arrays[name], arrays[f"{name}_bias"][:, None])])
    return upgraded
