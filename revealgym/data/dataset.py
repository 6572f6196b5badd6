"""A data set, split by what each image may be used for."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from revealgym.errors import RevealError, check_choice

Labelled = tuple[np.ndarray, np.ndarray]

SPLITS = ("train", "val", "test")


class Dataset:
    """Images and labels in four splits that share no image.

    "fit" fits classifiers, "train" fits policies, "val" picks checkpoints, "test" is reported.
    Build one with `load_dataset` or `from_arrays`, which check and convert their input.
    """

    def __init__(self, name: str, classes: Sequence[str], splits: Mapping[str, Labelled]) -> None:
        self.name = name
        self.path: str | None = None  # where it was loaded from
        self.classes = list(classes)
        self._splits = dict(splits)
        for images, labels in self._splits.values():
            images.flags.writeable = labels.flags.writeable = False

    def split(self, name: str) -> Labelled:
        """Read-only images, uint8 (N, H, W) or (N, H, W, 3), and int64 labels (N,)."""
        check_choice("split", name, self._splits)
        return self._splits[name]

    @property
    def image_shape(self) -> tuple[int, int, int]:
        """Channels, height and width."""
        _, height, width, *colours = self._splits["test"][0].shape
        return (colours[0] if colours else 1, height, width)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # Gymnasium copies keywords for every wrapper, and the arrays are read-only.

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}={len(labels)}" for name, (_, labels) in self._splits.items())
        return f"{type(self).__name__}({self.name!r}, {len(self.classes)} classes, {sizes})"


class TraceDataset(Dataset):
    """Precomputed probabilities, float32 (N, steps, K), in place of images and a classifier."""

    @property
    def image_shape(self) -> tuple[int, int, int]:
        return (1, self._splits["test"][0].shape[1] - 1, 1)  # each step counts as a one-pixel row


def require_images(dataset: Dataset, purpose: str) -> None:
    if isinstance(dataset, TraceDataset):
        raise RevealError(f"{purpose} needs images, and {dataset.name} holds precomputed traces")
