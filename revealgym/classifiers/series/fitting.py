"""Fit a classifier of series when a game first needs it, and let one read scaled prefixes."""

from functools import partial
from typing import Any

from revealgym.classifiers import keeping
from revealgym.classifiers.base import Classifier, Source
from revealgym.classifiers.series import rocket
from revealgym.classifiers.series.refitting import fit_estimators
from revealgym.classifiers.series.scaling import PrefixScaled
from revealgym.classifiers.series.stepwise import Stepwise, identity_of
from revealgym.data import Dataset
from revealgym.data.normalisation import PrefixScaling
from revealgym.errors import warn
from revealgym.ids import SERIES_STEPS
from revealgym.units import Units, even_steps


def fit_on_series(source: Any, data: Dataset, units: Units | None) -> Stepwise:
    """`source` is "rocket" or an estimator."""
    times = units.counts if units else even_steps(data.kind.size, SERIES_STEPS)
    if source == rocket.NAME:
        return rocket.fit_rocket(data, times)
    identity = identity_of("", "", data, times, former="")
    return keeping.of_estimator(source, identity, partial(fit_estimators, source, data, times))


def with_prefix_scaling(classifier: Source, scaling: PrefixScaling | None) -> Source:
    if scaling is None or classifier.scaling or not isinstance(classifier, Classifier):
        return classifier
    if isinstance(classifier, Stepwise):  # it was fitted earlier, and must answer as it did
        warn(
            f"the classifier {classifier.identity.name} was fitted without prefix scaling, so this "
            "game is that of prefix_scaling=False, in which a prefix tells of later values: fit "
            "the classifier again for a score that a live sensor could reach"
        )
        return classifier
    return PrefixScaled(classifier, scaling)
