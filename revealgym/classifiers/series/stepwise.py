"""What classifiers share that are fitted once for each step of a game."""

from dataclasses import dataclass

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.base import Classifier, Identity, Reader
from revealgym.classifiers.fingerprints import fingerprints
from revealgym.data import Dataset
from revealgym.errors import warn
from revealgym.rules import Rules
from revealgym.state import State


@dataclass(eq=False, repr=False)
class Stepwise(Classifier):
    """Between two of its `times`, it keeps the belief of the earlier one."""

    times: np.ndarray  # the points seen at each of its steps, from 0
    left_out: np.ndarray  # (fitted series, steps, K): each one's beliefs, as if it were new
    reads_series = True

    def check(self, rules: Rules) -> None:
        super().check(rules)
        if not np.isin(rules.untimed, self.times).all():
            warn(
                f"the classifier {self.identity.name} was fitted for {len(self.times) - 1} other "
                "steps, and keeps an earlier belief between them: play with those steps, or let "
                "the game fit one for these"
            )

    def reader(self, rules: Rules, count: int) -> Reader:
        return OneStep(self, rules)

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


class OneStep(Reader):
    """For a classifier of series whose steps do not depend on one another."""

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        trace = self._classifier.trace
        return np.concatenate(
            [trace(examples[state.index[[s]]], state.seen[[s]])[0] for s in slots]
        )


def identity_of(name: str, recipe: str, data: Dataset, times: np.ndarray) -> Identity:
    """By what decides the fit, and not by its weights, which rounding moves with the threads."""
    series, labels = data.fitting()
    fit = sha256(series, labels)
    digest = sha256(f"{recipe} {fit}".encode(), times)
    return Identity(
        name, digest, False, tuple(data.classes), data.name, fit, fingerprints(series).copy
    )
