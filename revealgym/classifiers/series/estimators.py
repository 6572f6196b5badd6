"""A user's scikit-learn-style estimator, fitted afresh for each step."""

import copy
import re
from typing import Any

import numpy as np

from revealgym._support.progress import progress_bar
from revealgym.classifiers.series.kernels import carried_forward
from revealgym.classifiers.series.stepwise import Stepwise, identity_of
from revealgym.data import Dataset
from revealgym.errors import RevealError, located

FOLDS = 5


class Estimators(Stepwise):
    fitted: list[Any]  # one for each step after the first

    def believe(self, prefixes: np.ndarray) -> np.ndarray:
        if not (step := self.steps_at(prefixes.shape[2]).item()):
            return np.full((len(prefixes), self.classes), 1 / self.classes, np.float32)
        return _predict(self.fitted[step - 1], prefixes[:, :, : self.times[step]], self.classes)


def fit_estimators(estimator: Any, data: Dataset, times: np.ndarray) -> Estimators:
    """The training series' beliefs come from cross-validation, for a policy to learn on."""
    name, (series, labels), classes = type(estimator).__name__, data.fitting(), len(data.classes)
    if not hasattr(estimator, "predict_proba"):
        raise RevealError(f"{name} has no predict_proba: wrap it in CalibratedClassifierCV")
    folds = data.folds(FOLDS)
    left_out, fitted = np.full((len(series), len(times), classes), 1 / classes, np.float32), []
    for step, seen in enumerate(progress_bar("fitting", times[1:]), 1):
        prefixes = series[:, :, :seen]
        for apart in (folds == fold for fold in np.unique(folds)):
            model = _fit(estimator, prefixes[~apart], labels[~apart])
            left_out[apart, step] = _predict(model, prefixes[apart], classes)
        fitted.append(_fit(estimator, prefixes, labels))
    settings = estimator.get_params() if hasattr(estimator, "get_params") else vars(estimator)
    identity = identity_of(name, re.sub(r" at 0x\w+", "", f"{name} {settings}"), data, times)
    classifier = Estimators(identity, series.shape[1], times, left_out)
    classifier.fitted = fitted
    return classifier


def _fit(estimator: Any, prefixes: np.ndarray, labels: np.ndarray) -> Any:
    model = copy.deepcopy(estimator)
    try:
        model.fit(_inputs(model, prefixes), labels)
    except Exception as error:
        raise RevealError(
            f"cannot fit {type(model).__name__} on the first {prefixes.shape[2]} time points: "
            + located(error)
        ) from error
    return model


def _predict(model: Any, prefixes: np.ndarray, classes: int) -> np.ndarray:
    probabilities = np.zeros((len(prefixes), classes), np.float32)
    try:
        columns = getattr(model, "classes_", slice(None))  # a fold may lack a class
        probabilities[:, columns] = model.predict_proba(_inputs(model, prefixes))
    except Exception as error:
        raise RevealError(
            f"{type(model).__name__} gave no probabilities: {located(error)}"
        ) from error
    if not np.allclose(probabilities.sum(1), 1, atol=0.01):
        raise RevealError(f"the probabilities of {type(model).__name__} do not sum to 1")
    return probabilities


def _inputs(model: Any, prefixes: np.ndarray) -> np.ndarray:
    """aeon and sktime take the channels apart, and scikit-learn takes flat rows."""
    filled = carried_forward(prefixes, 2).astype(float)
    takes_channels = any(c.__module__.startswith(("aeon", "sktime")) for c in type(model).__mro__)
    return filled if takes_channels else filled.reshape(len(filled), -1)
