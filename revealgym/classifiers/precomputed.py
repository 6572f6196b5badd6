"""Precomputed traces: a source of probabilities that reads no input."""

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.base import Identity, Reader, Source
from revealgym.data import Dataset
from revealgym.errors import RevealError
from revealgym.kinds.base import Kind
from revealgym.rules import Rules
from revealgym.state import State

NAME = "precomputed"


class Precomputed(Source):
    """Its examples are probabilities (N, steps, K), with `counts[step]` cells shown at each."""

    def __init__(
        self, identity: Identity, kind: Kind, counts: np.ndarray, firsts: np.ndarray
    ) -> None:
        """`firsts` are some examples' probabilities before any input."""
        self.identity = identity
        self.kind = kind
        self.classes = firsts.shape[1]
        self._counts = counts
        self.prior = firsts.mean(0, float).astype(np.float32)
        self.has_one_prior = bool(np.ptp(firsts, axis=0).max() < 1e-6)

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        """A short example keeps its last probabilities, which no episode gets past."""
        lasts = np.count_nonzero(~np.isnan(examples[:, :, 0]), 1) - 1
        steps = np.minimum(self._counts.searchsorted(counts), lasts[:, None])
        return examples[np.arange(len(examples))[:, None], steps]

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return _Fed(self, rules)


def precomputed_for(source: object, data: Dataset) -> Precomputed:
    """What stands for the classifier of a data set of traces."""
    if source not in (None, NAME):
        raise RevealError(f"{data.name} holds precomputed traces, so it takes no classifier")
    traces = data.split(data.first_split)[0]
    identity = Identity(NAME, sha256(traces[:64]))
    return Precomputed(identity, data.kind, np.arange(data.kind.size + 1), traces[:, 0])


class _Fed(Reader):
    def __init__(self, source: Precomputed, rules: Rules) -> None:
        self._rules = rules
        self.prior = source.prior

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        return examples[state.index[slots], self._rules.units.counts[state.step[slots]]]
