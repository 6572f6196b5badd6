"""What the game asks of a classifier: whole traces for the table, or a reader for live steps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch

from revealgym.data.kinds import Shape
from revealgym.orders import Order
from revealgym.state import State


@dataclass(frozen=True)
class Identity:
    name: str
    sha256: str  # of the weights, or else of some outputs
    cacheable: bool = False  # whether the hash decides every output
    class_names: tuple[str, ...] = ()  # where it knows them


@dataclass(eq=False, repr=False)
class Classifier(ABC):
    identity: Identity
    image_shape: Shape
    classes: int
    fill: float | None  # None for a classifier that never reads masked pixels
    device: torch.device

    @property
    def batch(self) -> int:
        """How many images one pass takes. Fewer cost as much."""
        return 1

    @abstractmethod
    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        """Probabilities, float32 (N, steps, K), with `revealed[step]` pixels visible.

        `images` is uint8 (N, H, W) or (N, H, W, 3), and `revealed` rises.
        """

    def trace_in(self, order: Order, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        """`trace`, with the pixels in this order."""
        return self.trace(images, revealed)

    def read(self, images: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        """The probabilities (slots, K) of what shows now: exactly those of the traces."""
        traces = self.trace_in(state.rules.order, images, state.rules.revealed)
        return traces[np.arange(len(slots)), state.step[slots]]

    def __deepcopy__(self, memo: object) -> "Classifier":
        return self  # Gymnasium copies keywords for every wrapper, and nothing here changes.

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.identity.name!r}, fill={self.fill})"


class Reader:
    """A classifier on episodes in progress. This one keeps nothing, and reads each step afresh."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    def start(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        """The probabilities (slots, K) of new episodes, in which nothing shows."""
        return self.read(examples, state, slots)

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        """The probabilities (slots, K) of episodes that have just moved one step."""
        return self._classifier.read(examples[state.index[slots]], state, slots)


@dataclass(eq=False, repr=False)
class Precomputed(Classifier):
    """Stands in for a classifier when the data set already holds the probabilities."""

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        return images[:, revealed]
