"""The networks that a classifier's folder can hold, each with its own quickest route to a trace.

torch is slow to import, and a warm game needs none. So it is imported when a network first runs.
"""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from revealgym._support.files import write_atomically
from revealgym._support.formats import write_record
from revealgym.classifiers.base import Classifier, Identity, Reader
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

    def _from_whole_traces(self, rules: Rules) -> Reader:
        """A pass rounds by the steps that it is asked for, so an exact reader asks for all."""

        def classify(examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
            steps = rules.units.counts.searchsorted(shown.sum((1, 2)))
            return self.trace(examples, *rules.units.schedule)[np.arange(len(steps)), steps]

        return Reader(classify, self.kind, rules)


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

        return self._from_whole_traces(rules) if exact else CausalSteps(self, rules)


class FrozenPlain(Frozen):
    """Each step of a trace recomputes only what its new pixels touch."""

    usual_batch = 4

    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        from revealgym.classifiers.own.functions import ImageFunction

        call = ImageFunction(self.identity, self.kind, self.classes, self.network, self.device)
        call.fill = self.fill
        call.draws = False
        return call.classify(examples, shown)

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        from revealgym._support.devices import undisturbing
        from revealgym.classifiers.images.incremental import IncrementalPass
        from revealgym.classifiers.images.passes import in_passes

        rank = self.kind.own_order if rank is None else rank
        key = (rank.tobytes(), counts.tobytes(), self.fill)
        if key not in self._passes:
            with undisturbing():
                self._passes[key] = IncrementalPass(self.network, rank, counts, self.fill or 0.0)
        return in_passes(self, examples, self._passes[key])

    def reader(self, rules: Rules, count: int, exact: bool = False) -> Reader:
        return self._from_whole_traces(rules) if exact else super().reader(rules, count)

    @cached_property
    def _passes(self) -> dict[object, Any]:
        return {}
