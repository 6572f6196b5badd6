"""The exact posterior of CUBE-NM: a mixture of Gaussians, one for each context and class."""

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.arrays import softmax
from revealgym.classifiers.base import Classifier, Identity
from revealgym.data.builtin import cube

NAME = "posterior"


class CubePosterior(Classifier):
    is_exact = True
    is_quick = True

    def __init__(self) -> None:
        means, deviations = cube.components()
        digest = sha256(means.astype(np.float32), deviations.astype(np.float32))
        self.identity = Identity(NAME, digest, class_names=tuple(cube.CLASS_NAMES))
        self.kind = cube.table()
        self.classes = cube.CLASSES
        # A value's log density has terms in 1, x and x². They are (3 × columns, components).
        precisions = deviations**-2.0
        constants = -np.log(deviations) - precisions * means**2 / 2
        terms = np.concatenate([constants, precisions * means, -precisions / 2], 2)
        self._terms = terms.reshape(-1, terms.shape[2]).T

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        known = shown & ~np.isnan(examples)
        values = np.where(known, examples, 0).astype(float)
        weights = softmax(np.concatenate([known, values, values**2], 1) @ self._terms)
        return np.minimum(weights.reshape(-1, cube.CONTEXTS, self.classes).sum(1), 1)
