"""A user's scikit-learn-style estimator, fitted on rows whose columns are hidden at random."""

from typing import Any

import numpy as np

from revealgym._support.progress import progress_bar
from revealgym.classifiers.base import Classifier, Identity, with_conduct
from revealgym.classifiers.estimators import fitted_clone, probabilities_from
from revealgym.classifiers.fitted import prior_of
from revealgym.classifiers.tables.folds import FOLDS, Folds
from revealgym.classifiers.tables.masks import random_masks
from revealgym.data import Dataset
from revealgym.errors import RevealError, located
from revealgym.kinds.tables import Tables

MASKED_ROWS, MOST_COPIES = 30_000, 30


class _Estimator(Classifier):
    """It reads standardised numbers and one-hot categories, and then what shows and is missing."""

    kind: Tables
    model: Any

    def __init__(self, kind: Tables, classes: int, rows: np.ndarray) -> None:
        known = np.ma.masked_invalid(rows.astype(float))
        self.kind, self.classes = kind, classes
        self._mean, self._scale = known.mean(0).filled(0), np.maximum(known.std(0).filled(1), 1e-30)

    def inputs(self, rows: np.ndarray, shown: np.ndarray) -> np.ndarray:
        missing, sizes = shown & np.isnan(rows), np.array(list(map(len, self.kind.categories)))
        known = np.where(shown, rows, np.nan)
        numbers = np.nan_to_num((known - self._mean) / self._scale).clip(-1e6, 1e6)[:, sizes == 0]
        categories = (known[:, [c]] == np.arange(sizes[c]) for c in np.flatnonzero(sizes))
        return np.hstack([numbers, *categories, shown, missing], dtype=float)

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return probabilities_from(self.model, self.inputs(examples, shown), self.classes)


def fit_on_masked_rows(
    estimator: Any, identity: Identity, data: Dataset, kind: Tables, of_cell: np.ndarray
) -> Folds:
    (rows, labels), random, models = data.fitting(), np.random.default_rng(0), []
    folds, classes = np.unique(data.folds(FOLDS), return_inverse=True)[1], len(data.classes)
    for fold in progress_bar("fitting", range(folds.max() + 1)):
        members = np.flatnonzero(folds != fold)
        models.append(each := _Estimator(kind, classes, rows[members]))
        copies = np.tile(members, np.clip(MASKED_ROWS // len(members), 1, MOST_COPIES))
        inputs = each.inputs(rows[copies], random_masks(len(copies), of_cell, random))
        try:
            each.model = fitted_clone(estimator, inputs, labels[copies])
        except Exception as error:
            raise RevealError(f"cannot fit {identity.name}: {located(error)}") from error
    return with_conduct(Folds(identity, kind, models, prior_of(labels, classes), folds), rows)
