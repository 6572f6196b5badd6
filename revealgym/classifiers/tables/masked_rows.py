"""A user's scikit-learn-style estimator, fitted on rows whose columns are hidden at random."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from revealgym._support.formats import Json
from revealgym._support.progress import progress_bar
from revealgym.classifiers.base import Classifier, Identity
from revealgym.classifiers.fitted import prior_of
from revealgym.classifiers.own.checks import checked
from revealgym.classifiers.own.estimators import fitted_clone, probabilities_from
from revealgym.classifiers.own.parameters import can_take_copies, picks_columns
from revealgym.classifiers.tables.folds import FOLDS, Folds
from revealgym.classifiers.tables.masks import random_masks
from revealgym.data import Dataset
from revealgym.errors import RevealError, located
from revealgym.kinds.tables import Tables

MASKED_ROWS = 30_000
MOST_COPIES = 30


class _Estimator(Classifier):
    """It reads standardised numbers and one-hot categories, and then what shows and is missing."""

    kind: Tables
    model: Any

    def __init__(self, kind: Tables, classes: int, mean: ArrayLike, scale: ArrayLike) -> None:
        self.kind = kind
        self.classes = classes
        self.mean = np.asarray(mean)
        self.scale = np.asarray(scale)

    def inputs(self, rows: np.ndarray, shown: np.ndarray) -> np.ndarray:
        missing = shown & np.isnan(rows)
        sizes = np.array(list(map(len, self.kind.categories)))
        known = np.where(shown, rows, np.nan)
        numbers = np.nan_to_num((known - self.mean) / self.scale).clip(-1e6, 1e6)[:, sizes == 0]
        categories = (known[:, [c]] == np.arange(sizes[c]) for c in np.flatnonzero(sizes))
        return np.hstack([numbers, *categories, shown, missing], dtype=float)

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return probabilities_from(self.model, self.inputs(examples, shown), self.classes)


class EstimatorFolds(Folds):
    def own_model(self) -> tuple[object, Json]:
        folds = [each for each in self.models if isinstance(each, _Estimator)]
        settings = {
            "means": [fold.mean.tolist() for fold in folds],
            "scales": [fold.scale.tolist() for fold in folds],
        }
        return [fold.model for fold in folds], settings


def restore_estimators(
    identity: Identity, kind: Any, prior: np.ndarray, models: list[Any], settings: Json
) -> Folds:
    """The inverse of `own_model`, with nothing of the training rows."""
    folds = []
    for model, mean, scale in zip(models, settings["means"], settings["scales"], strict=True):
        fold = _Estimator(kind, len(prior), mean, scale)
        fold.model = model
        folds.append(fold)
    return EstimatorFolds(identity, kind, folds, prior, np.zeros(0, np.int64))


def fit_on_masked_rows(
    estimator: Any, identity: Identity, data: Dataset, kind: Tables, of_cell: np.ndarray
) -> Folds:
    if picks_columns(estimator):
        raise RevealError(
            "a ColumnTransformer would pick among coded and masked columns, and not among yours: "
            "leave it out, as numbers come standardised and categories one-hot"
        )
    rows, labels = data.fitting()
    classes = len(data.classes)
    folds = np.unique(data.folds(FOLDS), return_inverse=True)[1]
    groups = data.fitting_groups()
    groups = np.arange(len(rows)) if groups is None else groups
    most_copies = MOST_COPIES if can_take_copies(estimator) else 1
    random = np.random.default_rng(0)
    models = []
    for fold in progress_bar("fitting", range(folds.max() + 1)):
        members = np.flatnonzero(folds != fold)
        known = np.ma.masked_invalid(rows[members].astype(float))
        scale = np.maximum(known.std(0).filled(1), 1e-30)
        each = _Estimator(kind, classes, known.mean(0).filled(0), scale)
        copies = np.tile(members, np.clip(MASKED_ROWS // len(members), 1, most_copies))
        inputs = each.inputs(rows[copies], random_masks(len(copies), of_cell, random))
        try:
            each.model = fitted_clone(
                estimator, inputs, labels[copies], data.classes, groups[copies]
            )
        except Exception as error:
            raise RevealError(f"cannot fit {identity.name}: {located(error)}") from error
        models.append(each)
    classifier = EstimatorFolds(identity, kind, models, prior_of(labels, classes), folds)
    return checked(classifier, rows)
