"""Any object with `classify(examples, shown)`, with checks on what it returns."""

import inspect
import math
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from revealgym._support.files import sha256
from revealgym._support.forks import one_thread_if_forked
from revealgym._support.naming import is_module
from revealgym.classifiers.base import Classifier, Identity
from revealgym.classifiers.own.checks import checked, refuse_training
from revealgym.data import Dataset
from revealgym.errors import RevealError, located

MOST_ROWS, MOST_VALUES = 1024, 2**22  # in one call


def has_classify(source: object) -> bool:
    """A network may have a layer of that name, or a method that takes images alone."""
    method = getattr(source, "classify", None)
    if not callable(method) or isinstance(source, type) or hasattr(method, "forward"):
        return False
    try:
        inspect.signature(method).bind("examples", "shown")
    except TypeError:
        return False
    return True


class Own(Classifier):
    is_portable = False

    def __init__(self, model: Any, data: Dataset) -> None:
        name = type(model).__name__
        self.identity = Identity(name, sha256(name.encode()))
        self._is_module = is_module(model)
        if self._is_module:
            from revealgym._support.modules import frozen_copy

            model = frozen_copy(model)
        refuse_training(model, name)
        self.model = model
        self.kind = data.kind
        self.classes = len(data.classes)
        self.data_classes = tuple(data.classes)
        self._rows = int(np.clip(MOST_VALUES // math.prod(self.kind.shape), 1, MOST_ROWS))
        checked(self, data.split(data.first_split)[0])

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        probabilities = np.empty((len(examples), self.classes), np.float32)
        for start in range(0, len(examples), self._rows):
            rows = slice(start, start + self._rows)
            probabilities[rows] = self._checked(examples[rows], shown[rows].copy())
        return probabilities

    def own_model(self) -> tuple[object, None]:
        return self.model, None

    def _calling(self) -> AbstractContextManager[None]:
        one_thread_if_forked()
        if not self._is_module:
            return nullcontext()
        from revealgym._support.devices import undisturbing

        return undisturbing(draws=True)

    def _checked(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        title = f"{self.identity.name}.classify"
        expected = (len(examples), self.classes)
        try:
            with self._calling():
                output = self.model.classify(examples, shown)
            found = np.asarray(
                output.detach().cpu() if hasattr(output, "detach") else output, float
            )
        except Exception as error:
            raise RevealError(
                f"{title} failed on a batch of shape {examples.shape}: {located(error)}"
            ) from error
        if found.shape != expected:
            raise RevealError(f"{title} must return the shape {expected}, not {found.shape}")
        if not (found.min() >= 0 and np.abs(found.sum(1) - 1).max() < 0.01):
            raise RevealError(
                f"{title} must return probabilities that sum to 1, and no NaN, also when nothing "
                "shows or a value is missing (NaN). Apply a softmax to logits"
            )
        return np.minimum(found, 1)
