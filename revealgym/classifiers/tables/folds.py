"""One model for each fold. A row that they were fitted on is read by the one that never saw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from revealgym.classifiers.base import Classifier, Identity, Reader, Source
from revealgym.classifiers.fitted import rows_of
from revealgym.data import Dataset
from revealgym.kinds.base import Kind
from revealgym.kinds.tables import Tables
from revealgym.rules import Rules
from revealgym.state import State
from revealgym.units import Units

FOLDS = 5


class Folds(Classifier):
    """A new row gets the mean of all the models. With nothing shown, it gets the prior."""

    def __init__(
        self,
        identity: Identity,
        kind: Kind,
        models: Sequence[Classifier],
        prior: np.ndarray,
        folds: np.ndarray,
    ) -> None:
        self.identity = identity
        self.kind = kind
        self.classes = len(prior)
        self.models = models
        self.answering = models  # those whose mean reads a new row
        self.prior = prior
        self.folds = folds  # the fold of each fitted row
        self.is_quick = models[0].is_quick

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(examples), self.classes), np.float32)
        for model, rows, share in self.parts(examples):
            probabilities[rows] += share * model.classify(
                examples[rows, : self.kind.size], shown[rows]
            )
        return np.where(shown.any(1, keepdims=True), np.minimum(probabilities, 1), self.prior)

    def classify_with_each(
        self, examples: np.ndarray, shown: np.ndarray, additions: np.ndarray
    ) -> np.ndarray:
        probabilities = np.zeros((len(additions), len(examples), self.classes), np.float32)
        for model, rows, share in self.parts(examples):
            own = examples[rows, : self.kind.size]
            probabilities[:, rows] += share * model.classify_with_each(own, shown, additions)
        probabilities[~(shown | additions).any(1)] = self.prior
        return np.minimum(probabilities, 1)

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        traces = np.zeros((len(examples), len(counts), self.classes), np.float32)
        for model, rows, share in self.parts(examples):
            traces[rows] += share * model.trace(examples[rows, : self.kind.size], counts, rank)
        return np.where(counts[:, None] > 0, np.minimum(traces, 1), self.prior)

    def parts(self, examples: np.ndarray) -> list[tuple[Classifier, np.ndarray, float]]:
        """Each model, the rows that it reads, and its share in their probabilities."""
        return [
            (each, np.arange(len(examples)), 1 / len(self.answering)) for each in self.answering
        ]

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return _Readers(self, rules, count)

    def for_split(self, data: Dataset, split: str, units: Units) -> tuple[Source, np.ndarray]:
        rows = rows_of(self.identity, data, split)
        if rows is None:
            return super().for_split(data, split, units)
        return self._out_of_fold, np.c_[data.split(split)[0], self.folds[rows].astype(np.float32)]

    @cached_property
    def _out_of_fold(self) -> "Folds":
        return _OutOfFold(
            self.identity, _WithFold(self.kind.shape), self.models, self.prior, self.folds
        )


@dataclass(frozen=True)
class _WithFold(Tables):
    """Each row has its fold in one more column, which is never hidden."""

    def blank(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return np.c_[np.where(shown, examples[:, : self.size], 0), examples[:, -1]]


class _OutOfFold(Folds):
    def parts(self, examples: np.ndarray) -> list[tuple[Classifier, np.ndarray, float]]:
        each = ((m, np.flatnonzero(examples[:, -1] == fold)) for fold, m in enumerate(self.models))
        return [(model, rows, 1.0) for model, rows in each if len(rows)]


class _Readers(Reader):
    def __init__(self, folds: Folds, rules: Rules, count: int) -> None:
        super().__init__(folds.classify, folds.kind, rules)
        self._folds = folds
        self.prior = folds.prior
        self._playing: list[Reader] = []  # for the single environment's example
        self._readers = {model: model.reader(rules, count) for model in folds.answering}

    def start(self, slots: np.ndarray) -> None:
        for reader in self._readers.values():
            reader.start(slots)

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(slots), self._folds.classes), np.float32)
        for model, rows, share in self._folds.parts(examples[state.index[slots], -1:]):
            probabilities[rows] += share * self._readers[model].read(
                examples[:, : self._kind.size], state, slots[rows]
            )
        return np.minimum(probabilities, 1)

    def read_one(self, example: np.ndarray, taken: np.ndarray, unit: int) -> np.ndarray:
        if taken.item(unit) == 1:
            self._playing = [self._readers[model] for model, *_ in self._folds.parts(example[None])]
        first, *others = (
            each.read_one(example[: self._kind.size], taken, unit) for each in self._playing
        )
        return np.minimum(sum(others, first) / len(self._playing), 1) if others else first
