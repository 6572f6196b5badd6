"""What classifiers share that are fitted once for each step of a game."""

from dataclasses import dataclass

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.base import Classifier, Identity
from revealgym.classifiers.fingerprints import fingerprints
from revealgym.data import Dataset


@dataclass(eq=False, repr=False)
class Stepwise(Classifier):
    """Between two of its `times`, it keeps the belief of the earlier one."""

    times: np.ndarray  # the points seen at each of its steps, from 0
    left_out: np.ndarray  # (fitted series, steps, K): each one's beliefs, as if it were new
    reads_series = True

    def steps_at(self, revealed: np.ndarray) -> np.ndarray:
        return self.times.searchsorted(revealed, "right") - 1

    def uniform(self, count: int) -> np.ndarray:
        """With nothing seen, every class is as likely as the next."""
        return np.full((count, self.classes), 1 / self.classes, np.float32)

    def held_out(self, data: Dataset, split: str, revealed: np.ndarray) -> np.ndarray | None:
        if split == "test" or "fit" in data or self.identity.fit_sha256 != sha256(*data.fitting()):
            return None
        first = len(data.split("train")[1])
        rows = self.left_out[:first] if split == "train" else self.left_out[first:]
        return rows[:, self.steps_at(revealed)]


def identity_of(name: str, recipe: str, data: Dataset, times: np.ndarray) -> Identity:
    """By what decides the fit, and not by its weights, which rounding moves with the threads."""
    series, labels = data.fitting()
    fit = sha256(series, labels)
    digest = sha256(f"{recipe} {fit}".encode(), times)
    return Identity(
        name, digest, False, tuple(data.classes), data.name, fit, fingerprints(series).copy
    )
