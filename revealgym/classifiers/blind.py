"""classifier="none", for games in which the agent does the perceiving."""

from collections.abc import Sequence

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.base import Classifier, Identity, Reader
from revealgym.kinds.base import Kind
from revealgym.rules import Rules
from revealgym.state import State

NAME = "none"


class Blind(Classifier):
    """Every class is always as likely as any other."""

    is_blind = True
    is_quick = True
    batch = 64

    def __init__(self, kind: Kind, classes: Sequence[str]) -> None:
        digest = sha256(repr((NAME, kind.shape, len(classes))).encode())
        self.identity = Identity(NAME, digest, class_names=tuple(classes))
        self.kind = kind
        self.classes = len(classes)

    def evenly(self, *shape: int) -> np.ndarray:
        return np.full((*shape, self.classes), 1 / self.classes, np.float32)

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return self.evenly(len(examples))

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        return self.evenly(len(examples), len(counts))

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return _Unmoved(self.classify, self.kind, rules)


class _Unmoved(Reader):
    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        return np.tile(self.prior, (len(slots), 1))

    def read_one(self, example: np.ndarray, taken: np.ndarray, unit: int) -> np.ndarray:
        return self.prior
