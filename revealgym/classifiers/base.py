"""What the game asks of a classifier: whole traces for the table, or a reader for live steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from revealgym.data import Dataset
from revealgym.data.kinds import Shape
from revealgym.errors import RevealError
from revealgym.orders import Order
from revealgym.rules import Rules
from revealgym.state import State

IMAGES_PER_PASS = {"causal": 16, "plain": 4}  # of 28 × 28


class Processor(str):
    """Stands in for torch.device("cpu") without importing torch. It has its `type`."""

    type = "cpu"


CPU = Processor("cpu")


@dataclass(frozen=True)
class Identity:
    name: str
    sha256: str  # of the weights, or else of some outputs
    cacheable: bool = False  # whether the hash decides every output
    class_names: tuple[str, ...] = ()  # where it knows them
    dataset: str = ""  # the name of what it was fitted on, and the hash of those examples
    fit_sha256: str = ""
    fitted: Callable[[], np.ndarray] | None = field(default=None, compare=False)  # fingerprints


@dataclass(eq=False, repr=False)
class Classifier(ABC):
    identity: Identity
    image_shape: Shape
    classes: int
    fill: float | None  # None for a classifier that never reads masked pixels
    device: Any  # a torch.device, or CPU

    reads_series: ClassVar[bool] = False

    @property
    def batch(self) -> int:
        """How many images one pass takes. Fewer cost as much."""
        return 1

    @property
    def is_quick(self) -> bool:
        """Whether a step costs microseconds, so that a search may take millions of them."""
        return False

    def check(self, rules: Rules) -> None:
        """Refuse a game that this classifier cannot read. By default it reads raster order."""
        if rules.patches or not rules.order.is_raster:
            raise RevealError(
                f"the classifier {self.identity.name} reads pixels in raster order only. For "
                "patches or another order, choose masked, plain or a module of your own"
                + (", or leave the classifier out" if rules.patches else "")
            )

    def held_out(self, data: Dataset, split: str, revealed: np.ndarray) -> np.ndarray | None:
        """If it was fitted on this split: each example's probabilities, as if it were new."""
        return None

    def reader(self, rules: Rules, count: int) -> "Reader":
        return (OnePass if rules.patches else Reader)(self, rules)

    def incremental_reader(self, rules: Rules) -> "Reader":
        """A reader of one episode that is quicker, and may round otherwise than the traces."""
        return self.reader(rules, 1)

    @abstractmethod
    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        """Probabilities, float32 (N, steps, K), with `revealed[step]` pixels visible.

        `images` is uint8 (N, H, W) or (N, H, W, 3), and `revealed` rises.
        """

    def trace_in(self, order: Order, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        """`trace`, with the pixels in this order."""
        return self.trace(images, revealed)

    def classify(self, images: np.ndarray, visible: np.ndarray) -> np.ndarray:
        """The probabilities (N, K) of images that show where `visible` (N, H, W) is true."""
        raise NotImplementedError

    def read(self, images: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        """The probabilities (slots, K) of what shows now: exactly those of the traces."""
        traces = self.trace_in(state.rules.order, images, state.rules.untimed)
        return traces[np.arange(len(slots)), state.step[slots]]

    def __deepcopy__(self, memo: object) -> "Classifier":
        return self  # Gymnasium copies keywords for every wrapper, and nothing here changes.

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.identity.name!r}, fill={self.fill})"


class Reader:
    """A classifier on episodes in progress. This one keeps nothing, and reads each step afresh."""

    def __init__(self, classifier: Classifier, rules: Rules) -> None:
        self._classifier, self._rules = classifier, rules

    def start(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        """The probabilities (slots, K) of new episodes, in which nothing shows."""
        if not self._rules.patches:
            return self.read(examples, state, slots)
        return np.broadcast_to(self.prior, (len(slots), self._rules.classes))

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        """The probabilities (slots, K) of episodes that have just moved one step."""
        return self._classifier.read(examples[state.index[slots]], state, slots)

    def read_one(self, image: np.ndarray, taken: np.ndarray, patch: int) -> np.ndarray:
        """`read` for the single environment, after it took `patch`. `taken` is as in `State`."""
        return self._classifier.classify(image[None], taken[None, self._rules.order.unit_of] > 0)[0]

    @cached_property
    def prior(self) -> np.ndarray:
        """The probabilities of an image of which no patch shows."""
        colours, *size = self._classifier.image_shape
        blank = np.zeros((1, *size, 3) if colours == 3 else (1, *size), np.uint8)
        return self._classifier.classify(blank, np.zeros((1, *size), bool))[0]


class OnePass(Reader):
    """Classifies just what shows, where the exact reader computes a whole padded trace."""

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        return self._classifier.classify(examples[state.index[slots]], state.visible(slots))


def images_per_pass(architecture: str, shape: Shape) -> int:
    usual = IMAGES_PER_PASS[architecture]
    return int(np.clip(usual * 784 // (shape[1] * shape[2]), 1, 4 * usual))


@dataclass(eq=False, repr=False)
class Precomputed(Classifier):
    """Stands in for a classifier when the data set already holds the probabilities."""

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        return images[:, revealed]


@dataclass(eq=False, repr=False)
class HeldOut(Classifier):
    """Stands in for a classifier whose `held_out` beliefs take the place of the examples."""

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        return images
