"""Ready-made probabilities: a source of beliefs that reads no input."""

from typing import NoReturn

import numpy as np

from revealgym.classifiers.base import Identity, Source
from revealgym.errors import RevealError
from revealgym.kinds.base import Kind
from revealgym.rules import Rules


class ReadyMade(Source):
    """Its examples are probabilities (N, steps, K), with `counts[step]` cells shown at each."""

    def __init__(self, identity: Identity, kind: Kind, classes: int, counts: np.ndarray) -> None:
        self.identity, self.kind, self.classes, self._counts = identity, kind, classes, counts

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        return examples[:, self._counts.searchsorted(counts)]

    def reader(self, rules: Rules, count: int, exact: bool = False) -> NoReturn:
        raise RevealError(f"a Stream needs a classifier, and the data set holds {self.kind.name}")
