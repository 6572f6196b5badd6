"""A data set, split by what each image may be used for."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from revealgym.data.kinds import Images, Kind, Series, Shape, Traces
from revealgym.errors import check_choice, some_of

Labelled = tuple[np.ndarray, np.ndarray]

SPLITS = ("train", "val", "test")


class Dataset:
    """Images and labels in four splits that share no image.

    "fit" fits classifiers, "train" fits policies, "val" picks checkpoints, "test" is reported.
    Build one with `load_dataset` or `from_arrays`, which check and convert their input.
    """

    kind: Kind = Images()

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

    def fitting(self) -> Labelled:
        """What a classifier is fitted on: "fit", or where there is none, "train" and then "val"."""
        if "fit" in self or self.kind.has_fit_split:
            return self.split("fit")
        examples, labels = zip(self.split("train"), self.split("val"), strict=True)
        return np.concatenate(examples), np.concatenate(labels)

    def __contains__(self, split: str) -> bool:
        return split in self._splits

    def images(self, name: str) -> Labelled:
        """`split`, for work that only images allow."""
        self.kind.as_images(self._splits["test"][0])  # another kind may lack this split
        return self.split(name)

    @property
    def image_shape(self) -> Shape:
        """Channels, height and width."""
        return self.kind.shape(self._splits["test"][0])

    @property
    def summary(self) -> str:
        """One line on what was loaded."""
        sizes = ", ".join(f"{len(labels):,} {name}" for name, (_, labels) in self._splits.items())
        shape = " × ".join(map(str, self._splits["test"][0].shape[1:]))
        classes = f"{len(self.classes)} classes ({some_of(self.classes, 3)})"
        return f"{self.name}: {sizes}; {classes}; {self.kind.name} of {shape}"

    def __deepcopy__(self, memo: object) -> Self:
        return self  # Gymnasium copies keywords for every wrapper, and the arrays are read-only.

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}={len(labels)}" for name, (_, labels) in self._splits.items())
        return f"{type(self).__name__}({self.name!r}, {len(self.classes)} classes, {sizes})"


class TraceDataset(Dataset):
    """Precomputed probabilities, float32 (N, steps, K), in place of images and a classifier."""

    kind = Traces()


class SeriesDataset(Dataset):
    """Time series. They need no "fit" split, since their classifier holds each one out in turn."""

    kind = Series()
