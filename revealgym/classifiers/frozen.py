"""Frozen classifiers, each of which turns images into traces in its own fastest way.

Floating-point results depend on the shape of a batch. So every pass here pads to one fixed shape,
and an image's trace is the same whichever other images are computed beside it.
"""

import functools
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch

from revealgym._support.devices import undisturbing
from revealgym.classifiers.base import Classifier, OnePass, Reader, images_per_pass
from revealgym.classifiers.causal import CausalCNN
from revealgym.classifiers.causal_steps import CausalSteps
from revealgym.classifiers.incremental import IncrementalPass
from revealgym.classifiers.plain import PlainCNN
from revealgym.data.kinds import Shape
from revealgym.errors import RevealError, located
from revealgym.orders import Order
from revealgym.rules import Rules
from revealgym.state import State


@dataclass(eq=False, repr=False)
class FrozenCausal(Classifier):
    """One pass over an image gives all its steps."""

    network: CausalCNN

    @property
    def batch(self) -> int:
        return images_per_pass("causal", self.image_shape)

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        steps = torch.tensor(revealed, device=self.device)
        return _in_passes(self, images, lambda batch: self.network.trace(batch, steps))

    def incremental_reader(self, rules: Rules) -> Reader:
        return CausalSteps(self, rules, self.network)


class Filling(Classifier):
    """A classifier of whole images, which reads the fill in masked pixels. Any order suits it."""

    def check(self, rules: Rules) -> None:
        pass

    def incremental_reader(self, rules: Rules) -> Reader:
        return OnePass(self, rules)

    def trace(self, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        return self.trace_in(Order(*self.image_shape[1:]), images, revealed)

    @abstractmethod
    def trace_in(self, order: Order, images: np.ndarray, revealed: np.ndarray) -> np.ndarray: ...


@dataclass(eq=False, repr=False)
class FrozenPlain(Filling):
    """Each step recomputes only what its new pixels touch."""

    network: PlainCNN

    def __post_init__(self) -> None:
        self._passes: dict[tuple[Order, bytes], IncrementalPass] = {}

    @property
    def batch(self) -> int:
        return images_per_pass("plain", self.image_shape)

    def trace_in(self, order: Order, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        key = order, revealed.tobytes()
        if key not in self._passes:
            with undisturbing():
                self._passes[key] = IncrementalPass(self.network, order, revealed, self.fill or 0.0)
        return _in_passes(self, images, self._passes[key])

    def classify(self, images: np.ndarray, visible: np.ndarray) -> np.ndarray:
        return self._as_function.classify(images, visible)

    @functools.cached_property
    def _as_function(self) -> "FrozenFunction":
        described = self.identity, self.image_shape, self.classes, self.fill, self.device
        return FrozenFunction(*described, self.network, prefixes_per_call(self.image_shape))


@dataclass(eq=False, repr=False)
class Calling(Classifier):
    """A classifier that calls a function for its logits, and checks what comes back."""

    function: Callable[[torch.Tensor], object]
    prefixes_per_call: int
    takes_any_batch: bool = True

    def inputs(self, examples: np.ndarray) -> torch.Tensor:
        return as_tensor(examples, self.device)

    def logits(self, images: torch.Tensor) -> torch.Tensor:
        """The function's checked output for a batch of float images. Call it `undisturbing`."""
        name, expected = self.identity.name, (len(images), self.classes)
        try:
            logits = torch.as_tensor(_logits_in(self.function(images), expected)).float()
        except Exception as error:
            raise RevealError(
                f"the classifier {name} gave no logits for a batch of shape {tuple(images.shape)}: "
                f"{located(error)}"
            ) from error
        if logits.shape != expected:
            raise RevealError(
                f"the classifier {name} must return logits of shape (images, classes) = "
                f"{expected}, not {tuple(logits.shape)}"
            )
        if not logits.amax(1).isfinite().all():
            raise RevealError(f"the classifier {name} returned NaN or infinite logits")
        return logits


class FrozenFunction(Calling, Filling):
    """Any function from images to logits, called for each prefix that differs from the last."""

    def trace_in(self, order: Order, images: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        differs = images.astype(np.float32) / 255 != np.float32(self.fill or 0.0)
        differs = differs.reshape(len(images), order.rank.size, -1).any(2)[:, order.pixels]
        differing_so_far = np.pad(differs.cumsum(1), ((0, 0), (1, 0)))[:, revealed]
        is_new = np.diff(differing_so_far, prepend=-1) > 0
        image, step = np.nonzero(is_new)
        seen = revealed[step]
        probabilities = self._probabilities(images, image, lambda rows: order.visible(seen[rows]))
        return probabilities[is_new.cumsum() - 1].reshape(*is_new.shape, self.classes)

    def read(self, images: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        image = np.arange(len(slots))
        return self._probabilities(images, image, lambda rows: state.visible(slots[rows]))

    def classify(self, images: np.ndarray, visible: np.ndarray) -> np.ndarray:
        """Not padded, since one environment would then pay for a whole batch at every step."""
        size = len(images) if self.takes_any_batch else self.prefixes_per_call
        return self._probabilities(images, np.arange(len(images)), visible.__getitem__, size)

    def _probabilities(
        self,
        images: np.ndarray,
        image: np.ndarray,
        visible: Callable[[np.ndarray], np.ndarray],
        most: float = np.inf,
    ) -> np.ndarray:
        """One row for each entry of `image`. `visible` gives the masks of some of those rows."""
        _keep_freed_memory()
        size, parts = int(min(self.prefixes_per_call, most)), []
        padded = np.minimum(np.arange(-(-len(image) // size) * size), len(image) - 1)
        with undisturbing(draws=not isinstance(self.function, PlainCNN)):
            pixels = as_tensor(images, self.device)
            for rows in padded.reshape(-1, size):
                masked = torch.from_numpy(~visible(rows)).to(self.device)[:, None]
                prefixes = pixels.index_select(0, torch.from_numpy(image[rows]).to(self.device))
                parts.append(
                    self.logits(prefixes.masked_fill_(masked, self.fill or 0.0)).softmax(1)
                )
            return torch.cat(parts)[: len(image)].cpu().numpy()


def _logits_in(output: object, shape: tuple[int, int]) -> object:
    """Many networks return features or an auxiliary head too."""
    if isinstance(output, Mapping) and "logits" in output:
        return output["logits"]
    if hasattr(output, "logits"):
        return output.logits
    parts = list(output.values()) if isinstance(output, Mapping) else output
    if not isinstance(parts, tuple | list) or not any(
        hasattr(p, "detach") and p.ndim > 1 for p in parts
    ):
        return output
    fitting = [part for part in parts if getattr(part, "shape", None) == shape]
    if len(fitting) != 1:
        raise ValueError(
            f"it returns a {type(output).__name__} with {len(fitting)} entries of shape {shape}: "
            "wrap it in a function that returns the logits alone"
        )
    return fitting[0]


def prefixes_per_call(shape: Shape) -> int:
    """128 prefixes of 28 × 28 keep a small CNN's activations in the processor's cache."""
    return int(np.clip(128 * 784 // np.prod(shape), 8, 512))


def as_tensor(images: np.ndarray, device: torch.device | str = "cpu") -> torch.Tensor:
    """float32 (N, C, H, W) in [0, 1] from uint8 (N, H, W) or (N, H, W, 3)."""
    tensor = torch.tensor(images, device=device)
    tensor = tensor[:, None] if images.ndim == 3 else tensor.permute(0, 3, 1, 2).contiguous()
    return tensor.float() / 255


@functools.cache
def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones and stops returning each
    pass's arrays to the system. That saves about a fifth of a pass in page faults."""
    np.empty(30 * 2**20, np.uint8)


def _in_passes(
    classifier: Classifier, images: np.ndarray, logits: Callable[[torch.Tensor], torch.Tensor]
) -> np.ndarray:
    padded = images[np.arange(-(-len(images) // classifier.batch) * classifier.batch) % len(images)]
    _keep_freed_memory()
    with undisturbing():
        batches = as_tensor(padded, classifier.device).split(classifier.batch)
        parts = [_softmax(logits(batch).permute(2, 0, 1)) for batch in batches]
        return torch.cat(parts, 1)[:, : len(images)].permute(1, 2, 0).cpu().numpy()


def _softmax(by_class: torch.Tensor) -> torch.Tensor:
    """Along the first axis. torch's own rounds there by an entry's place in the batch."""
    weights = (by_class.contiguous() - by_class.amax(0)).exp_()
    return weights.div_(sum(weights.unbind()))
