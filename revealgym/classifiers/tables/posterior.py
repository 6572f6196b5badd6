"""The exact posterior of a generated diagnosis."""

from pathlib import Path

import numpy as np

from revealgym._support.files import sha256
from revealgym._support.formats import read_arrays, write_arrays
from revealgym.classifiers.base import Classifier, Identity, Reader
from revealgym.classifiers.tables.cube_posterior import NAME, CubePosterior
from revealgym.data import Dataset
from revealgym.data.builtin.cube import Cube
from revealgym.data.builtin.diagnoses import Diagnosis, table_of
from revealgym.errors import RevealError
from revealgym.observations import as_rows
from revealgym.rules import Rules
from revealgym.state import State

FILE = "posterior.safetensors"


class Posterior(Classifier):
    is_exact = True
    is_quick = True

    def __init__(
        self, task: str, classes: list[str], prior: np.ndarray, positive: np.ndarray
    ) -> None:
        kind = table_of(len(positive))
        digest = sha256(prior.astype(np.float32), positive.astype(np.float32))
        self.identity = Identity(NAME, digest, False, tuple(classes), task)
        self.kind = kind
        self.classes = len(prior)
        self.prior = prior
        self.positive = positive
        self.likelihoods = np.stack([1 - positive, positive], 1)  # (tests, results, K)

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        logs = np.log(self.likelihoods)
        sums = (shown & (examples == 0)) @ logs[:, 0] + (shown & (examples == 1)) @ logs[:, 1]
        weights = self.prior * np.exp(sums - sums.max(1, keepdims=True))
        return (weights / weights.sum(1, keepdims=True)).astype(np.float32)

    def save(self, folder: Path) -> bool:
        about = {"task": self.identity.dataset, "classes": self.identity.class_names}
        write_arrays(
            folder / FILE, "posterior", about, {"prior": self.prior, "positive": self.positive}
        )
        return True

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        is_simple = rules.picks == self.kind.size and not exact
        return _Bayes(self, rules, count) if is_simple else super().reader(rules, count)


def of_task(task: Dataset) -> Classifier:
    if isinstance(task, Cube):
        return CubePosterior()
    if not isinstance(task, Diagnosis):
        raise RevealError(f"the chances behind {task.name} are not known, so it has no posterior")
    posterior = Posterior(task.name, task.classes, task.prior, task.positive)
    posterior.kind = task.kind  # with its prices
    return posterior


def load_posterior(folder: Path) -> Posterior:
    about, arrays = read_arrays(folder / FILE, "posterior")
    try:
        return Posterior(about["task"], about["classes"], arrays["prior"], arrays["positive"])
    except (LookupError, TypeError, ValueError) as error:
        raise RevealError(f"{folder / FILE} is damaged: {error!r}") from error


class _Bayes(Reader):
    """Without bundles, a step multiplies by one test's likelihood."""

    def __init__(self, posterior: Posterior, rules: Rules, count: int) -> None:
        super().__init__(posterior.classify, posterior.kind, rules)
        self._start = posterior.prior
        self._ones = np.ones(posterior.classes)
        self._likelihoods = posterior.likelihoods.reshape(-1, posterior.classes)
        self._probabilities = np.tile(posterior.prior, (count, 1))

    def start(self, slots: np.ndarray) -> None:
        self._probabilities[slots] = self._start

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        tests = state.latest[slots]
        results = examples.take(state.index[slots] * examples.shape[1] + tests) == 1
        probabilities = self._probabilities.take(slots, 0) * self._likelihoods.take(
            2 * tests + results, 0
        )
        probabilities /= (probabilities @ self._ones)[:, None]
        as_rows(self._probabilities)[slots] = as_rows(probabilities)
        return probabilities.astype(np.float32)

    def read_one(self, example: np.ndarray, taken: np.ndarray, unit: int) -> np.ndarray:
        before = self._start if taken.item(unit) == 1 else self._one
        weights = before * self._likelihoods[2 * unit + (example.item(unit) == 1)]
        self._one: np.ndarray = weights / sum(weights.tolist())
        return self._one.astype(np.float32)
