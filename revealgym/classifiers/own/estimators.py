"""Fit and call a user's scikit-learn-style estimator, and leave it and NumPy as they were."""

import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from revealgym.errors import RevealError, located


def is_estimator(source: object) -> bool:
    """A network may have a `fit` of its own."""
    return hasattr(source, "fit") and (hasattr(source, "predict_proba") or not callable(source))


def recipe_of(estimator: Any) -> str:
    """Its name and settings. One that gives no probabilities is refused."""
    name = type(estimator).__name__
    if not hasattr(estimator, "predict_proba"):
        raise RevealError(f"{name} has no predict_proba: wrap it in CalibratedClassifierCV")
    settings = estimator.get_params() if hasattr(estimator, "get_params") else vars(estimator)
    return re.sub(r" at 0x\w+", "", f"{name} {settings}")


def fitted_clone(estimator: Any, inputs: np.ndarray, labels: np.ndarray) -> Any:
    from sklearn.base import clone  # slow to import

    model = clone(estimator) if hasattr(estimator, "get_params") else copy.deepcopy(estimator)
    if hasattr(model, "set_params"):
        seeds = (key for key, value in model.get_params().items() if value is None)
        model.set_params(**{key: 0 for key in seeds if key.split("__")[-1] == "random_state"})
    with _own_draws():
        model.fit(inputs, labels)
    return model


def probabilities_from(model: Any, inputs: np.ndarray, classes: int) -> np.ndarray:
    probabilities = np.zeros((len(inputs), classes), np.float32)
    try:
        columns = getattr(model, "classes_", slice(None))  # a fold may lack a class
        with _own_draws():
            probabilities[:, columns] = model.predict_proba(inputs)
    except Exception as error:
        raise RevealError(
            f"{type(model).__name__} gave no probabilities: {located(error)}"
        ) from error
    if not np.allclose(probabilities.sum(1), 1, atol=0.01):
        raise RevealError(f"the probabilities of {type(model).__name__} do not sum to 1")
    return probabilities


@contextmanager
def _own_draws() -> Iterator[None]:
    """For code that draws from NumPy's global state."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
