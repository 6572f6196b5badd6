"""The networks that a classifier's folder can hold, each with its own quickest route to a trace.

torch is slow to import, and a warm game needs none. So it is imported when a network first runs.
"""

import copy
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from revealgym._support.files import write_atomically
from revealgym._support.formats import write_record
from revealgym.classifiers.base import Classifier, Identity, Reader, reader_of_traces
from revealgym.classifiers.images.folders import CONFIG, WEIGHTS, Saved
from revealgym.kinds.images import Images
from revealgym.rules import Rules


class Frozen(Classifier):
    kind: Images
    usual_batch: int  # images of 28 × 28

    def __init__(self, identity: Identity, saved: Saved, device: Any) -> None:
        config = saved.config
        usual = self.usual_batch
        self.identity = identity
        self.saved = saved
        self.device = device
        self.kind = Images.of_planes(config.image_shape)
        self.classes = len(config.classes)
        self.fill, self.batch = (
            config.fill,
            int(np.clip(usual * 784 // self.kind.size, 1, 4 * usual)),
        )

    @cached_property
    def network(self) -> Any:
        from revealgym._support.devices import check_device
        from revealgym.classifiers.images.storage import network_in

        self.device = check_device(self.device)
        return network_in(self.saved).to(self.device)

    def save(self, folder: Path) -> bool:
        write_atomically(folder / WEIGHTS, self.saved.weights)
        write_record(folder / CONFIG, "classifier", self.saved.config)
        return True


class FrozenCausal(Frozen):
    """One pass over an image gives all its steps."""

    usual_batch = 16
    any_order = False

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        counts, steps = np.unique(shown.sum((1, 2)), return_inverse=True)
        return self.trace(examples, counts)[np.arange(len(steps)), steps]

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        import torch

        from revealgym.classifiers.images.passes import in_passes

        steps = torch.tensor(counts, device=self.device)
        return in_passes(self, examples, partial(self.network.trace, revealed=steps))

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        from revealgym.classifiers.images.causal_steps import CausalSteps

        return reader_of_traces(self, rules) if exact else CausalSteps(self, rules)


class FrozenPlain(Frozen):
    """It plays as a user's module does."""

    usual_batch = 4

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return self._function.classify(examples, shown)

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        return self._function.trace(examples, counts, rank)

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return self._function.reader(rules, count, exact)

    @property
    def _function(self) -> Classifier:
        function = copy.copy(self._unfilled)
        function.fill = self.fill
        return function

    @cached_property
    def _unfilled(self) -> Classifier:
        from revealgym.classifiers.own.images import ImageFunction

        network = self.network
        function = ImageFunction(self.identity, self.kind, self.classes, network, self.device)
        function.draws = False
        return function
