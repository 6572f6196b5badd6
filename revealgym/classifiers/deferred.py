"""A saved network that is loaded only when a trace is missing, since torch is slow to import."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from revealgym.classifiers.base import Classifier, Reader, images_per_pass
from revealgym.classifiers.folders import Saved
from revealgym.orders import Order
from revealgym.rules import Rules


@dataclass(eq=False, repr=False)
class Deferred(Classifier):
    """Answers from its config what a warm game asks, and hands all real work to `loaded`."""

    saved: Saved

    @cached_property
    def loaded(self) -> Classifier:
        from revealgym.classifiers.storage import freeze_saved

        return freeze_saved(self.saved, self)

    @property
    def network(self) -> object:
        return vars(self.loaded)["network"]

    @property
    def batch(self) -> int:
        return images_per_pass(self.saved.config.architecture, self.image_shape)

    def check(self, rules: Rules) -> None:
        if self.fill is None:  # one that reads a fill takes any order
            super().check(rules)

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        return self.loaded.trace(images, revealed)

    def trace_in(self, order: Order, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        return self.loaded.trace_in(order, images, revealed)

    def classify(self, images: np.ndarray, visible: np.ndarray) -> np.ndarray:
        return self.loaded.classify(images, visible)

    def incremental_reader(self, rules: Rules) -> Reader:
        return self.loaded.incremental_reader(rules)
