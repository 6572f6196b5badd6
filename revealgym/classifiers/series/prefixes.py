"""A user's module or function over the prefixes of series."""

from dataclasses import dataclass

import numpy as np
import torch

from revealgym._support.devices import undisturbing
from revealgym.classifiers.base import Reader
from revealgym.classifiers.frozen import Calling
from revealgym.classifiers.series.kernels import carried_forward
from revealgym.classifiers.series.stepwise import OneStep
from revealgym.rules import Rules


@dataclass(eq=False, repr=False)
class FrozenPrefixes(Calling):
    """Calls a function from float32 (N, channels, points seen) to logits once for each step."""

    reads_series = True

    def __post_init__(self) -> None:
        self.fill = None

    def reader(self, rules: Rules, count: int) -> Reader:
        return OneStep(self, rules)

    def inputs(self, examples: np.ndarray) -> torch.Tensor:
        return torch.tensor(carried_forward(examples, 2), device=self.device)

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        traces = np.full((len(images), len(revealed), self.classes), 1 / self.classes, np.float32)
        with undisturbing(draws=True):
            for start in range(0, len(images), self.batch):
                rows = np.minimum(np.arange(start, start + self.batch), len(images) - 1)
                series = self.inputs(images[rows])
                for step in np.flatnonzero(revealed):
                    logits = self.logits(series[:, :, : revealed[step]].clone())
                    traces[rows, step] = logits.softmax(1).cpu().numpy()
        return traces

    @property
    def batch(self) -> int:
        return self.prefixes_per_call
