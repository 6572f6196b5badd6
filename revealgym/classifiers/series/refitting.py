"""A user's scikit-learn-style estimator, fitted afresh for each step."""

from dataclasses import replace
from typing import Any

import numpy as np

from revealgym._support.formats import Json
from revealgym._support.progress import progress_bar
from revealgym.classifiers.base import Identity, output_fingerprint
from revealgym.classifiers.fitted import prior_of
from revealgym.classifiers.own.checks import check_answers
from revealgym.classifiers.own.estimators import fitted_clone, probabilities_from, recipe_of
from revealgym.classifiers.series.kernels import carried_forward
from revealgym.classifiers.series.stepwise import (
    Stepwise,
    identity_of,
    pooled,
    prefixes_of,
    warn_of_short_prefixes,
)
from revealgym.data import Dataset
from revealgym.errors import RevealError, located
from revealgym.kinds.base import Kind

FOLDS = 5


class Estimators(Stepwise):
    fitted: dict[int, Any]  # by step

    def predict(self, prefixes: np.ndarray) -> np.ndarray:
        step = self.steps_at(prefixes.shape[2]).item()
        model = self.fitted[step]
        prefixes = prefixes_of(prefixes, self.times[step], self.scaling)
        return probabilities_from(model, _inputs(model, prefixes), self.classes)

    def own_model(self) -> tuple[object, Json]:
        return list(self.fitted.values()), {"times": self.times.tolist(), "steps": [*self.fitted]}


def restore_estimators(
    identity: Identity, kind: Kind, prior: np.ndarray, models: list[Any], settings: Json
) -> Estimators:
    """The inverse of `own_model`, with nothing of the training series."""
    times = np.array(settings["times"])
    classifier = Estimators(identity, kind.shape[0], times, prior[None, None], None)
    classifier.fitted = dict(zip(settings["steps"], models, strict=True))
    classifier.shortest = times[min(classifier.fitted)]
    return classifier


def fit_estimators(estimator: Any, data: Dataset, times: np.ndarray) -> Estimators:
    """The training series' probabilities come from cross-validation, for a policy to learn on."""
    name = type(estimator).__name__
    (series, labels) = data.fitting()
    classes = len(data.classes)
    recipe = recipe_of(estimator)
    folds = data.folds(FOLDS)
    cause = ""
    out_of_fold = np.tile(prior_of(labels, classes), (len(series), len(times), 1))
    groups = data.fitting_groups()

    def fit_on(inputs: np.ndarray, rows: np.ndarray) -> Any:
        own_groups = None if groups is None else groups[rows]
        return fitted_clone(estimator, inputs[rows], labels[rows], data.classes, own_groups)

    fitted: dict[int, Any] = {}
    for step, seen in enumerate(progress_bar("fitting", times[1:]), 1):
        inputs = _inputs(estimator, prefixes_of(series, seen, data.scaling))
        probabilities = out_of_fold[:, step].copy()
        try:
            for apart in (folds == fold for fold in np.unique(folds)):
                model = fit_on(inputs, ~apart)
                probabilities[apart] = probabilities_from(model, inputs[apart], classes)
            fitted[step] = fit_on(inputs, np.arange(len(series)))
            out_of_fold[:, step] = probabilities
        except Exception as error:
            cause = str(error) if isinstance(error, RevealError) else located(error)
            if fitted or seen == times[-1]:
                raise RevealError(
                    f"cannot fit {name} on the first {seen} time points: {cause}"
                ) from error
    if cause:
        warn_of_short_prefixes(name, times[min(fitted) - 1], cause)
    identity = identity_of(name, f"{recipe} cloned", data, times, former=recipe)
    identity = replace(
        identity, output_fingerprints={identity.fit_sha256[:8]: output_fingerprint(out_of_fold)}
    )
    out_of_fold = pooled(out_of_fold, data, times)
    classifier = Estimators(identity, series.shape[1], times, out_of_fold, data.scaling)
    classifier.fitted = fitted
    classifier.shortest = times[min(fitted)]
    check_answers(classifier, series)
    return classifier


def _inputs(model: Any, prefixes: np.ndarray) -> np.ndarray:
    filled = carried_forward(prefixes, 2).astype(float)
    return filled if _takes_channels(model) else filled.reshape(len(filled), -1)


def _takes_channels(model: Any) -> bool:
    """aeon and sktime do, also first in a pipeline or inside a search. Others take flat rows."""
    if any(each.__module__.startswith(("aeon", "sktime")) for each in type(model).__mro__):
        return True
    lists = (getattr(model, name, None) for name in ("steps", "estimators", "transformer_list"))
    steps = [
        each[1]
        for held in lists
        if isinstance(held, list)
        for each in held
        if isinstance(each, tuple)
    ]
    inner = next(
        (each for each in steps if hasattr(each, "fit")), getattr(model, "estimator", None)
    )
    return inner is not None and _takes_channels(inner)
