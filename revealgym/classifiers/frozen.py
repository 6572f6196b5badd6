"""Frozen classifiers, each of which turns images into traces in its own fastest way.

Floating-point results depend on the shape of a batch. So every pass here pads to one fixed shape,
and an image's trace is the same whichever other images are computed beside it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch

from revealgym.classifiers.causal import CausalCNN
from revealgym.classifiers.incremental import IncrementalPass
from revealgym.classifiers.plain import PlainCNN
from revealgym.errors import RevealError

Shape = tuple[int, int, int]  # channels, height, width

# Once glibc has freed a block this large, it reuses smaller ones and stops returning each pass's
# arrays to the system. That saves about a fifth of a pass in page faults.
np.empty(30 * 2**20, np.uint8)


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

    def trace_step(self, image: np.ndarray, revealed: np.ndarray, step: int) -> np.ndarray:
        """Exactly `trace(image[None], revealed)[0, step]`."""
        return self.trace(image[None], revealed)[0, step]

    def __deepcopy__(self, memo: object) -> "Classifier":
        return self  # Gymnasium copies keywords for every wrapper, and nothing here changes.

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.identity.name!r}, fill={self.fill})"


@dataclass(eq=False, repr=False)
class FrozenCausal(Classifier):
    """One pass over an image gives all its steps."""

    network: CausalCNN

    @property
    def batch(self) -> int:
        return _images_per_pass(16, self.image_shape)

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        steps = torch.tensor(revealed, device=self.device)
        return _in_passes(self, images, lambda batch: self.network.trace(batch, steps))


@dataclass(eq=False, repr=False)
class FrozenPlain(Classifier):
    """Each step recomputes only what its new pixels touch."""

    network: PlainCNN

    def __post_init__(self) -> None:
        self._passes: dict[bytes, IncrementalPass] = {}

    @property
    def batch(self) -> int:
        return _images_per_pass(4, self.image_shape)

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        key = revealed.tobytes()
        if key not in self._passes:
            self._passes[key] = IncrementalPass(self.network, revealed, self.fill or 0.0)
        return _in_passes(self, images, self._passes[key])


@dataclass(eq=False, repr=False)
class FrozenFunction(Classifier):
    """Any function from images to logits, called for each prefix that differs from the last."""

    function: Callable[[torch.Tensor], object]
    prefixes_per_call: int

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        pixels = as_tensor(images, self.device)
        differs = pixels.ne(self.fill or 0.0).any(1).flatten(1).cpu().numpy()
        differing_so_far = np.pad(differs.cumsum(1), ((0, 0), (1, 0)))[:, revealed]
        is_new = np.diff(differing_so_far, prepend=-1) > 0
        image, step = np.nonzero(is_new)
        probabilities = self._probabilities(pixels, image, revealed[step])
        return probabilities[is_new.cumsum() - 1].reshape(*is_new.shape, self.classes)

    def trace_step(self, image: np.ndarray, revealed: np.ndarray, step: int) -> np.ndarray:
        return self.trace(image[None], revealed[step : step + 1])[0, 0]

    def logits(self, images: torch.Tensor) -> torch.Tensor:
        """The function's checked output for a batch of float images."""
        name, expected = self.identity.name, (len(images), self.classes)
        try:
            with _undisturbing():
                output = self.function(images)
                logits = torch.as_tensor(getattr(output, "logits", output)).float()
        except Exception as error:
            raise RevealError(
                f"the classifier {name} gave no logits for a batch of shape {tuple(images.shape)}: "
                f"{type(error).__name__}: {error}"
            ) from error
        if logits.shape != expected:
            raise RevealError(
                f"the classifier {name} must return logits of shape (images, classes) = "
                f"{expected}, not {tuple(logits.shape)}"
            )
        if not logits.amax(1).isfinite().all():
            raise RevealError(f"the classifier {name} returned NaN or infinite logits")
        return logits

    def _probabilities(
        self, pixels: torch.Tensor, image: np.ndarray, revealed: np.ndarray
    ) -> np.ndarray:
        order = torch.arange(pixels[0, 0].numel(), dtype=torch.int32, device=self.device)
        size, parts = self.prefixes_per_call, []
        plan = np.pad(np.stack([image, revealed]), ((0, 0), (0, -len(image) % size)), "edge")
        for which, count in torch.tensor(plan, dtype=torch.int32, device=self.device).split(
            size, 1
        ):
            masked = (order >= count[:, None]).view(size, 1, *pixels.shape[2:])
            prefixes = pixels.index_select(0, which).masked_fill_(masked, self.fill or 0.0)
            parts.append(self.logits(prefixes).softmax(1))
        return torch.cat(parts)[: len(image)].cpu().numpy()


@dataclass(eq=False, repr=False)
class Precomputed(Classifier):
    """Stands in for a classifier when the data set already holds the probabilities."""

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        return images[:, revealed]


def as_tensor(images: np.ndarray, device: torch.device | str = "cpu") -> torch.Tensor:
    """float32 (N, C, H, W) in [0, 1] from uint8 (N, H, W) or (N, H, W, 3)."""
    tensor = torch.tensor(images, device=device)
    tensor = tensor[:, None] if images.ndim == 3 else tensor.permute(0, 3, 1, 2).contiguous()
    return tensor.float() / 255


@contextmanager
def _undisturbing() -> Iterator[None]:
    """Leave the caller's random state alone, and ignore the caller's autocast."""
    with torch.no_grad(), torch.random.fork_rng(devices=[]), torch.autocast("cpu", enabled=False):
        yield


def _images_per_pass(at_28_by_28: int, shape: Shape) -> int:
    return int(np.clip(at_28_by_28 * 784 // (shape[1] * shape[2]), 1, 4 * at_28_by_28))


def _in_passes(
    classifier: Classifier, images: np.ndarray, logits: Callable[[torch.Tensor], torch.Tensor]
) -> np.ndarray:
    padded = images[np.arange(-(-len(images) // classifier.batch) * classifier.batch) % len(images)]
    with _undisturbing():
        batches = as_tensor(padded, classifier.device).split(classifier.batch)
        parts = [_softmax(logits(batch).permute(2, 0, 1)) for batch in batches]
    return torch.cat(parts, 1)[:, : len(images)].permute(1, 2, 0).cpu().numpy()


def _softmax(by_class: torch.Tensor) -> torch.Tensor:
    """Along the first axis. torch's own rounds there by an entry's place in the batch."""
    weights = (by_class.contiguous() - by_class.amax(0)).exp_()
    return weights.div_(sum(weights.unbind()))
