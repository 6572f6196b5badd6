"""A data set, split by what each example may be used for."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from revealgym.data.normalisation import PrefixScaling
from revealgym.data.splits import Part
from revealgym.errors import RevealError, check_choice, some_of
from revealgym.kinds.base import Kind
from revealgym.kinds.images import Images
from revealgym.kinds.series import Series
from revealgym.kinds.traces import Traces

Labelled = tuple[np.ndarray, np.ndarray]

SPLITS = ("train", "val", "test")


class Dataset:
    """Examples and labels in four splits that share no example.

    "fit" fits classifiers, "train" fits policies, "val" picks checkpoints, "test" is reported.
    Build one with `load_dataset` or `from_arrays`, which check and convert their input.

    Args:
        name: What results call it.
        classes: The name of each class, in the order of the labels.
        splits: For each split, its examples and its int64 labels.
        kind: What an example is. By default, it follows from the class and the shape.
    """

    holds: type[Kind] = Images
    classifier = ""  # its own, in place of the id's
    val_is_carved = False  # out of "train"; one that a user gives is never fitted
    scale = ""  # how its values were given, where the kind converts them: see `Kind.scale_of`
    transformed: tuple[str, ...] = ()  # the splits whose examples were changed on purpose
    has_other_test = False  # whether a user's test split has taken the place of its own
    is_from_test = False  # whether "train" and "val" were cut from its test split
    scaling: PrefixScaling | None = None  # what is done to each prefix of a series
    finds_copies = True

    def __init__(
        self,
        name: str,
        classes: Sequence[str],
        splits: Mapping[str, Labelled],
        kind: Kind | None = None,
    ) -> None:
        self.name = name
        self.path: str | None = None  # where it was loaded from
        self.notes: list[str] = []  # on how it was read
        self.channels: list[str] = []  # the names of a series' channels, where a table gave them
        self._parts: dict[str, Part] = {}  # of the splits that have ids and groups
        self.classes = list(classes)
        self._splits = dict(splits)
        self.kind = kind or self.holds(next(iter(splits.values()))[0].shape[1:])
        for examples, labels in self._splits.values():
            examples.flags.writeable = labels.flags.writeable = False

    def split(self, name: str) -> Labelled:
        """The examples of one split.

        Args:
            name: "fit", "train", "val" or "test".

        Returns:
            Read-only examples, and their int64 labels (N,).
        """
        if name in ("fit", "train", "val") and "train" not in self and name not in self:
            raise RevealError(f"{self.name} has only a test split, and this needs training data")
        if name in ("fit", "val") and name not in self:
            cause = "it has too few examples" if name == "val" else "it was loaded without one"
            raise RevealError(f"{self.name} has no {name} split, as {cause}")
        check_choice("split", name, self._splits)
        return self._splits[name]

    @property
    def first_split(self) -> str:
        """The split that a model is tried on: "train", unless there is only a test split."""
        return "train" if "train" in self else "test"

    @property
    def groups(self) -> dict[str, np.ndarray]:
        """By split, where some examples are not independent: a number that those share."""
        return {s: part.groups for s, part in self._parts.items() if part.groups is not None}

    @property
    def ids(self) -> dict[str, np.ndarray]:
        """By split: each example's declared id, or its place in the source."""
        return {split: part.ids for split, part in self._parts.items()}

    def groups_of(self, split: str) -> np.ndarray:
        """The group of each example. One that is independent has a number of its own."""
        return self.groups.get(split, np.arange(len(self.split(split)[1])))

    def ids_of(self, split: str) -> np.ndarray:
        return self.part(split).ids

    def part(self, split: str) -> Part:
        examples, labels = self.split(split)
        if split not in self._parts:
            return Part(examples, labels, np.arange(len(labels)))
        return replace(self._parts[split], examples=examples)

    @property
    def prefix_scaling(self) -> bool:
        """Whether classifiers get each prefix of a series centred or scaled by itself."""
        return self.scaling is not None

    @property
    def fitting_splits(self) -> list[str]:
        """What a classifier is fitted on: "fit", or else "train" and a "val" that came from it."""
        if "fit" in self or self.kind.has_fit_split:
            return ["fit"]
        return ["train", "val"] if self.val_is_carved else ["train"]

    def fitting(self, splits: Sequence[str] = ()) -> Labelled:
        examples, labels = zip(*map(self.split, splits or self.fitting_splits), strict=True)
        return np.concatenate(examples), np.concatenate(labels)

    def fitting_groups(self) -> np.ndarray | None:
        """The number of each such example's group, where they all have one."""
        splits = self.fitting_splits
        if not self.groups.keys() >= set(splits):
            return None
        return np.unique(np.concatenate([self.groups[s] for s in splits]), return_inverse=True)[1]

    def folds(self, most: int) -> np.ndarray:
        """The fold of each such example. Classes spread evenly, and a group stays together."""
        labels = np.concatenate([self.split(s)[1] for s in self.fitting_splits])
        groups = self.fitting_groups()
        if groups is None:
            return labels.argsort(kind="stable").argsort() % most
        of_group = labels[np.unique(groups, return_index=True)[1]]
        return (of_group.argsort(kind="stable").argsort() % most)[groups]

    def __contains__(self, split: str) -> bool:
        return split in self._splits

    @property
    def summary(self) -> str:
        """One line on what was loaded."""
        sizes = ", ".join(f"{len(labels):,} {name}" for name, (_, labels) in self._splits.items())
        classes = f"{len(self.classes)} classes ({some_of(self.classes, 3)})"
        parts = [f"{self.name}: {sizes}", classes, *self.notes, str(self.kind)]
        if self.scale.isdecimal():
            parts.append(f"white is {int(self.scale):,}")
        if self.scaling:
            parts.append(f"{self.scaling}, as normalised series tell their future")
        return "; ".join(parts)

    def with_parts(self, parts: Mapping[str, Part], without: Collection[str] = ()) -> Self:
        """This data set with these splits in place of its own, and `without` some others."""
        for part in parts.values():
            part.examples.flags.writeable = part.labels.flags.writeable = False
        labelled = {split: (part.examples, part.labels) for split, part in parts.items()}
        changed = copy.copy(self)
        changed._splits = self._splits | labelled
        changed._parts = self._parts | dict(parts)
        for split in without:
            del changed._splits[split]
            changed._parts.pop(split, None)
        return changed

    def with_prefix_scaling(self, wanted: bool | None) -> Self:
        """This data set with every channel's prefixes standardised, or none. None leaves it."""
        if wanted is None:
            return self
        if wanted and not self.kind.is_temporal:
            raise RevealError(f"only series have prefixes, and {self.name} holds {self.kind.name}")
        changed = copy.copy(self)
        changed.scaling = PrefixScaling.standard(self.kind.shape[0]) if wanted else None
        return changed

    def __deepcopy__(self, memo: object) -> Self:
        return self  # Gymnasium copies keywords for every wrapper, and the arrays are read-only.

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}={len(labels)}" for name, (_, labels) in self._splits.items())
        return f"{type(self).__name__}({self.name!r}, {len(self.classes)} classes, {sizes})"


class TraceDataset(Dataset):
    """Precomputed probabilities, float32 (N, steps, K), in place of images and a classifier.

    Args:
        name: What results call it.
        classes: The name of each class, in the order of the labels.
        splits: For each split, its examples and its int64 labels.
        kind: What an example is. By default, it follows from the class and the shape.
    """

    holds = Traces


class SeriesDataset(Dataset):
    """Time series. They need no "fit" split, since their classifier holds each one out in turn.

    Args:
        name: What results call it.
        classes: The name of each class, in the order of the labels.
        splits: For each split, its examples and its int64 labels.
        kind: What an example is. By default, it follows from the class and the shape.
    """

    holds = Series
