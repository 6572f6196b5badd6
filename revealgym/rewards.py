"""The reward: what an ending pays, and so which answer is best. No other module has a formula."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from revealgym._support.formats import Json

Numbers = Any  # a Python number, or a NumPy array that broadcasts with the other arguments


@dataclass(frozen=True)
class PixelsLeft:
    """A right answer earns the pixels that are still masked, and a wrong one 0."""

    def pay(self, label: Numbers, answer: Numbers, seen: Numbers, total: int) -> Numbers:
        """What `answer` earns on an example of class `label`, with `seen` of `total` pixels."""
        return (label == answer) * (total - seen)

    def answer(self, probabilities: np.ndarray, seen: Numbers, total: int) -> np.ndarray:
        """The class that an ending answers with. Ties go to the lowest."""
        return probabilities.argmax(-1)

    def worth(self, probabilities: np.ndarray, seen: Numbers, total: int) -> np.ndarray:
        """The pay to expect from that answer, if the probabilities are true."""
        return probabilities.max(-1).astype(np.float64) * (total - seen)

    def to_json(self) -> Json:
        return {"kind": "pixels-left", "time_weight": 1.0, "wrong": 0.0}
