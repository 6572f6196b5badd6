"""What the classifiers of series share."""

from abc import abstractmethod

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.base import Classifier, Identity
from revealgym.classifiers.fingerprints import fingerprints
from revealgym.data import Dataset
from revealgym.errors import warn
from revealgym.kinds.series import Series
from revealgym.rules import Rules


class OfSeries(Classifier):
    """It reads the points so far. With none, every class is as likely as the next."""

    any_order = False

    @abstractmethod
    def believe(self, prefixes: np.ndarray) -> np.ndarray:
        """The probabilities (N, K) of series (N, channels, points seen)."""

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        counts = shown.sum(1)
        probabilities = np.full((len(counts), self.classes), 1 / self.classes, np.float32)
        for count in np.unique(counts[counts > 0]):
            probabilities[counts == count] = self.believe(examples[counts == count, :, :count])
        return probabilities


class Stepwise(OfSeries):
    """Fitted once for each of its `times`. Between two, it keeps the belief of the earlier one."""

    def __init__(
        self, identity: Identity, channels: int, times: np.ndarray, left_out: np.ndarray
    ) -> None:
        self.identity, self.kind = identity, Series((channels, times.item(-1)))
        self.classes = left_out.shape[2]
        self.times = times  # the points seen at each of its steps, from 0
        self.left_out = left_out  # (fitted series, steps, K): each one's beliefs, as if it were new

    def check(self, rules: Rules) -> None:
        super().check(rules)
        if not np.isin(rules.units.counts, self.times).all():
            warn(
                f"the classifier {self.identity.name} was fitted for {len(self.times) - 1} other "
                "steps, and keeps an earlier belief between them: play with those steps, or let "
                "the game fit one for these"
            )

    def steps_at(self, counts: np.ndarray | int) -> np.ndarray:
        return np.asarray(self.times.searchsorted(counts, "right") - 1)

    def held_out(self, data: Dataset, split: str, counts: np.ndarray) -> np.ndarray | None:
        if split == "test" or "fit" in data or self.identity.fit_sha256 != sha256(*data.fitting()):
            return None
        first = len(data.split("train")[1])
        rows = self.left_out[:first] if split == "train" else self.left_out[first:]
        return rows[:, self.steps_at(counts)]


def identity_of(name: str, recipe: str, data: Dataset, times: np.ndarray) -> Identity:
    """By what decides the fit, and not by its weights, which rounding moves with the threads."""
    series, labels = data.fitting()
    fit = sha256(series, labels)
    groups = data.fitting_groups()
    digest = sha256(f"{recipe} {fit}".encode(), times, *([] if groups is None else [groups]))
    return Identity(
        name, digest, False, tuple(data.classes), data.name, fit, fingerprints(series).copy
    )
