"""Fit and call a user's scikit-learn-style estimator, and leave it and NumPy as they were."""

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from revealgym._support.forks import is_only_thread, one_thread_if_forked
from revealgym.classifiers.own.parameters import class_weights_of, splits_by_group
from revealgym.errors import RevealError, located

PRESENT = "revealgym_classes_"  # the data set's number for each of a fitted model's classes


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


def fitted_clone(
    estimator: Any,
    inputs: np.ndarray,
    labels: np.ndarray,
    names: Sequence[str],
    groups: np.ndarray | None = None,
) -> Any:
    """A fit on the classes that occur, numbered from 0, whose own folds keep each group whole.

    Args:
        estimator: The user's, which stays as it is.
        inputs: Its rows.
        labels: The class of each, as a position in `names`.
        names: All the classes of the data set.
        groups: A number for each row, where some are not independent.
    """
    from sklearn.base import clone  # slow to import

    one_thread_if_forked()
    present, codes = np.unique(labels, return_inverse=True)
    model = clone(estimator) if hasattr(estimator, "get_params") else copy.deepcopy(estimator)
    if hasattr(model, "set_params"):
        model.set_params(**_seeds_of(model))
        model.set_params(**class_weights_of(model, present, names))
        if groups is not None:
            model.set_params(**splits_by_group(model, codes, groups))
    with _own_draws():
        model.fit(inputs, codes)
    if len(present) < len(names):  # a fold may lack a class
        setattr(model, PRESENT, present)
    return model


def _seeds_of(model: Any) -> dict[str, int]:
    unset = (key for key, value in model.get_params().items() if value is None)
    return {key: 0 for key in unset if key.split("__")[-1] == "random_state"}


def probabilities_from(model: Any, inputs: np.ndarray, classes: int) -> np.ndarray:
    probabilities = np.zeros((len(inputs), classes), np.float32)
    one_thread_if_forked()
    try:
        columns = getattr(model, PRESENT, getattr(model, "classes_", slice(None)))
        with _own_draws() if is_only_thread() else nullcontext():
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
