"""What the classifiers of series share."""

from abc import abstractmethod
from dataclasses import replace
from itertools import pairwise

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.base import Classifier, Identity, Source
from revealgym.classifiers.fitted import fitted_identity, prior_of, rows_of
from revealgym.classifiers.precomputed import Precomputed
from revealgym.data import Dataset
from revealgym.data.copies import fingerprints
from revealgym.data.normalisation import PrefixScaling
from revealgym.errors import RevealError, warn
from revealgym.kinds.series import Series
from revealgym.rules import Rules
from revealgym.units import Units

ALIKE = 10  # series; the mean prediction of fewer would tell of their labels


class OfSeries(Classifier):
    """It reads the points so far. With none, it predicts the prior."""

    any_order = False
    prior: np.ndarray  # (K,)
    shortest = 1  # the fewest points that it can read

    @abstractmethod
    def predict(self, prefixes: np.ndarray) -> np.ndarray:
        """The probabilities (N, K) of series (N, channels, points seen)."""

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        counts = shown.sum(1)
        probabilities = np.tile(self.prior, (len(counts), 1))
        for count in np.unique(counts[counts >= self.shortest]):
            probabilities[counts == count] = self.predict(examples[counts == count, :, :count])
        return probabilities


class Stepwise(OfSeries):
    """Fitted once for each of its `times`. Between two, it predicts as at the earlier one."""

    def __init__(
        self,
        identity: Identity,
        channels: int,
        times: np.ndarray,
        out_of_fold: np.ndarray,
        scaling: PrefixScaling | None,
    ) -> None:
        self.scaling = scaling
        self.identity = identity
        self.kind = Series((channels, times.item(-1)))
        self.classes = out_of_fold.shape[2]
        self.prior = out_of_fold[0, 0]
        self.times = times  # the points seen at each of its steps, from 0
        self.out_of_fold = out_of_fold  # (fitted series, steps, K)

    def check(self, rules: Rules) -> None:
        super().check(rules)
        if not np.isin(rules.units.counts, self.times).all():
            steps = len(self.times) - 1
            raise RevealError(
                f"the classifier {self.identity.name} was fitted for {steps} other steps, and "
                f"would ignore points that were paid for: give steps={steps}, or let the game fit "
                "one"
            )

    def steps_at(self, counts: np.ndarray | int) -> np.ndarray:
        return np.asarray(self.times.searchsorted(counts, "right") - 1)

    def for_split(self, data: Dataset, split: str, units: Units) -> tuple[Source, np.ndarray]:
        rows = rows_of(self.identity, data, split)
        if rows is None:
            return super().for_split(data, split, units)
        traces = self.out_of_fold[rows][:, self.steps_at(units.counts)]
        return Precomputed(self.identity, self.kind, units.counts, traces[:, 0]), traces


def prefixes_of(series: np.ndarray, seen: int, scaling: PrefixScaling | None) -> np.ndarray:
    """The first `seen` points, as a classifier reads them."""
    prefixes = series[:, :, :seen]
    return scaling.apply(prefixes) if scaling else prefixes


def pooled(out_of_fold: np.ndarray, data: Dataset, times: np.ndarray) -> np.ndarray:
    """Series that are alike so far get one prediction, or their own labels would leak."""
    series, labels = data.fitting()
    out_of_fold[:, 0] = prior_of(labels, out_of_fold.shape[2])
    alike = np.zeros(len(series), np.int64)
    for step, (start, end) in enumerate(pairwise(times), 1):
        new_points = series[:, :, start:end]
        if data.scaling:  # rounding must not part prefixes of one shape, nor must -0.0
            new_points = data.scaling.apply(series[:, :, :end])
            size = np.nanmedian(np.abs(new_points)) or 1
            new_points = (new_points / size).round(3) + 0
        keys = np.c_[alike, fingerprints(new_points)]
        _, alike, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        if sizes.max() < ALIKE:
            break
        for rows in alike.ravel() == np.flatnonzero(sizes >= ALIKE)[:, None]:
            out_of_fold[rows, step] = out_of_fold[rows, step].mean(0, float)
    return out_of_fold


def warn_of_short_prefixes(name: str, points: int, cause: object) -> None:
    warn(
        f"{name} cannot read the first {points} time points, and predicts the prior there: {cause}"
    )


def identity_of(name: str, recipe: str, data: Dataset, times: np.ndarray, former: str) -> Identity:
    """0.2.0 had the recipe `former`, and fitted every "val"."""
    if data.scaling:
        steps = "" if data.scaling.is_standard else f" {data.scaling.to_json()}"
        return fitted_identity(name, f"{recipe} on scaled prefixes{steps}", data, times)
    identity = fitted_identity(name, recipe, data, times)
    old_splits = ["fit"] if "fit" in data else [each for each in ("train", "val") if each in data]
    old_fit = sha256(*data.fitting(old_splits))
    return replace(identity, former_sha256=sha256(f"{former} {old_fit}".encode(), times))
