"""The parameters of a user's estimator that speak of classes or of rows, in our terms."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from revealgym.errors import RevealError, some_of
from revealgym.kinds.columns import text_of

USUAL_FOLDS = 5


def class_weights_of(model: Any, present: np.ndarray, names: Sequence[str]) -> dict[str, Any]:
    """Each `class_weight` that names the user's labels, with the codes of this fit as its keys."""

    def translated(weights: Any) -> Any:
        if not isinstance(weights, Mapping):
            return weights
        labels = {_label_of(key, names): weight for key, weight in weights.items()}
        return {code: labels.get(label, 1) for code, label in enumerate(present.tolist())}

    def in_grid(grid: Any) -> Any:
        if isinstance(grid, list):
            return list(map(in_grid, grid))
        changed = dict(grid)
        for key, values in grid.items():
            if _is(key, "class_weight"):
                changed[key] = list(map(translated, values))
            elif isinstance(values, list | tuple):
                changed[key] = list(map(as_candidate, values))
        return changed

    def as_candidate(value: Any) -> Any:
        """A search may try whole estimators."""
        if not hasattr(value, "set_params") or isinstance(value, type):
            return value
        own = copy.deepcopy(value)
        return own.set_params(**class_weights_of(own, present, names))

    changed = {}
    for key, value in model.get_params().items():
        if _is(key, "class_weight"):
            changed[key] = translated(value)
        elif _is(key, "param_grid", "param_distributions"):
            changed[key] = in_grid(value)
    return changed


def _label_of(key: object, names: Sequence[str]) -> int:
    text = text_of(key)
    as_number = str(int(key)) if isinstance(key, bool | np.bool_) else text
    for name in text, as_number:
        if name in names:
            return list(names).index(name)
    raise RevealError(f"class_weight names {key!r}, which is none of the labels {some_of(names)}")


def splits_by_group(model: Any, labels: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    """Parameters under which the model's own validation never splits a group."""
    from sklearn.model_selection import StratifiedGroupKFold  # slow to import

    changed: dict[str, Any] = {}
    for key, value in model.get_params().items():
        if _is(key, "early_stopping") and value == "auto":  # it only turns on for the many copies
            changed[key] = False
    key = _outer_cv(model)
    if key is not None:
        given = model.get_params()[key]
        folds = given if isinstance(given, int) else getattr(given, "n_splits", USUAL_FOLDS)
        parts = min(folds if folds > 1 else USUAL_FOLDS, len(np.unique(groups)))
        changed[key] = list(StratifiedGroupKFold(parts).split(labels, labels, groups))[:folds]
    return changed


def can_take_copies(estimator: Any) -> bool:
    """Whether copies of a row can be kept on one side of every split that it makes itself."""
    if not hasattr(estimator, "get_params"):
        return True
    parameters = estimator.get_params()
    cuts = [key for key in parameters if _is(key, "cv")]
    for key, value in parameters.items():
        if _is(key, "early_stopping") and value is True:
            return False
        is_boosting = key.replace("n_iter_no_change", "early_stopping") not in parameters
        if _is(key, "n_iter_no_change") and is_boosting and value is not None:
            return False
    return not cuts or _outer_cv(estimator) is not None


def picks_columns(estimator: Any) -> bool:
    """Whether it holds a ColumnTransformer."""
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return any(_is(key, "transformers") and value for key, value in parameters.items())


def _outer_cv(model: Any) -> str | None:
    """The one parameter that cuts all the rows into folds. Folds within folds have other rows."""
    parameters = model.get_params()
    cuts = [key for key in parameters if _is(key, "cv")]
    if len(cuts) != 1 or isinstance(parameters[cuts[0]], str):
        return None
    *path, _ = cuts[0].split("__")
    holders = [
        parameters["__".join(path[:depth])] if depth else model for depth in range(len(path))
    ]
    return cuts[0] if all(hasattr(holder, "steps") for holder in holders) else None


def _is(key: str, *names: str) -> bool:
    return key.split("__")[-1] in names
