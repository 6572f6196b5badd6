"""Run a network over a batch in passes of one fixed shape.

Floating-point results depend on the shape of a batch. With padding, an example's trace is the same
whichever others are computed beside it.
"""

import functools
from collections.abc import Callable

import numpy as np
import torch

from revealgym._support.devices import undisturbing
from revealgym.classifiers.base import Classifier


def as_tensor(images: np.ndarray, device: torch.device | str = "cpu") -> torch.Tensor:
    """float32 (N, C, H, W) in [0, 1] from uint8 (N, H, W) or (N, H, W, 3)."""
    tensor = torch.tensor(images, device=device)
    tensor = tensor[:, None] if images.ndim == 3 else tensor.permute(0, 3, 1, 2).contiguous()
    return tensor.float() / 255


@functools.cache
def keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones and stops returning each
    pass's arrays to the system. That saves about a fifth of a pass in page faults."""
    np.empty(30 * 2**20, np.uint8)


def in_passes(
    classifier: Classifier, images: np.ndarray, logits: Callable[[torch.Tensor], torch.Tensor]
) -> np.ndarray:
    padded = images[np.arange(-(-len(images) // classifier.batch) * classifier.batch) % len(images)]
    keep_freed_memory()
    with undisturbing():
        batches = as_tensor(padded, classifier.device).split(classifier.batch)
        parts = [_softmax(logits(batch).permute(2, 0, 1)) for batch in batches]
        return torch.cat(parts, 1)[:, : len(images)].permute(1, 2, 0).cpu().numpy()


def _softmax(by_class: torch.Tensor) -> torch.Tensor:
    """Along the first axis. torch's own rounds there by an entry's place in the batch."""
    weights = (by_class.contiguous() - by_class.amax(0)).exp_()
    return weights.div_(sum(weights.unbind()))
