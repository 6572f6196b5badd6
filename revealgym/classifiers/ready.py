"""Ready-made probabilities: a source of beliefs that reads no input."""

import numpy as np

from revealgym.classifiers.base import Identity, Reader, Source
from revealgym.kinds.base import Kind
from revealgym.rules import Rules
from revealgym.state import State


class ReadyMade(Source):
    """Its examples are probabilities (N, steps, K), with `counts[step]` cells shown at each."""

    def __init__(
        self, identity: Identity, kind: Kind, classes: int, counts: np.ndarray, firsts: np.ndarray
    ) -> None:
        """`firsts` are some examples' beliefs before any input."""
        self.identity, self.kind, self.classes, self._counts = identity, kind, classes, counts
        self.prior = firsts.mean(0, float).astype(np.float32)
        self.has_one_prior = bool(np.ptp(firsts, axis=0).max() < 1e-6)

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        """A short example keeps its last belief, which no episode gets past."""
        lasts = np.count_nonzero(~np.isnan(examples[:, :, 0]), 1) - 1
        steps = np.minimum(self._counts.searchsorted(counts), lasts[:, None])
        return examples[np.arange(len(examples))[:, None], steps]

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return _Fed(self, rules)


class _Fed(Reader):
    def __init__(self, source: ReadyMade, rules: Rules) -> None:
        self._rules, self.prior = rules, source.prior

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        return examples[state.index[slots], self._rules.units.counts[state.step[slots]]]
