"""A data set, split by what each example may be used for."""

import copy
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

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
    prefix_scaling = False  # whether classifiers get each prefix of a series scaled by itself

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
        # By split, where some examples are not independent: a number that those share.
        self.groups: dict[str, np.ndarray] = {}
        self.ids: dict[str, np.ndarray] = {}  # by split: as declared, or the place in the source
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
        if not len(self._splits[name][1]):
            raise RevealError(f"every example of {name} is also in the test split of {self.name}")
        return self._splits[name]

    @property
    def first_split(self) -> str:
        """The split that a model is tried on: "train", unless there is only a test split."""
        return "train" if "train" in self else "test"

    def groups_of(self, split: str) -> np.ndarray:
        """The group of each example. One that is independent has a number of its own."""
        return self.groups.get(split, np.arange(len(self.split(split)[1])))

    def ids_of(self, split: str) -> np.ndarray:
        return self.ids.get(split, np.arange(len(self.split(split)[1])))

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
        if self.prefix_scaling:
            parts.append("each prefix is scaled by itself, as normalised series tell their future")
        return "; ".join(parts)

    def with_split(self, split: str, examples: np.ndarray, labels: np.ndarray) -> Self:
        """This data set with other examples, in their kind's form, in one of its splits."""
        examples.flags.writeable = labels.flags.writeable = False
        changed = copy.copy(self)
        changed._splits = self._splits | {split: (examples, labels)}
        changed.groups = dict(self.groups)
        changed.ids = dict(self.ids)
        return changed

    def with_prefix_scaling(self, wanted: bool | None) -> Self:
        """This data set with prefix scaling on or off. None leaves it as it is."""
        if wanted is None or wanted == self.prefix_scaling:
            return self
        if not self.kind.is_temporal:
            raise RevealError(f"only series have prefixes, and {self.name} holds {self.kind.name}")
        changed = copy.copy(self)
        changed.prefix_scaling = bool(wanted)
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
