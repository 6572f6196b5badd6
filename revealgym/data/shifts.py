"""The same data set with other examples to score: transformed ones, or another test split."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from revealgym.data.copies import fingerprints
from revealgym.data.dataset import Dataset
from revealgym.data.labels import as_labels
from revealgym.errors import RevealError, located
from revealgym.kinds.base import untracked

Transform = Callable[[np.ndarray], Any]


def with_transform(data: Dataset, split: str, transform: Transform) -> Dataset:
    """`transform` gets a copy of all the split's examples, and returns as many in the same form."""
    if not callable(transform):
        raise RevealError(f"transform is a function from examples to examples, not {transform!r}")
    examples, labels = data.split(split)
    try:
        changed = np.asarray(untracked(transform(examples.copy())))
    except Exception as error:
        raise RevealError(f"the transform failed: {located(error)}") from error
    if changed.shape != examples.shape or changed.dtype.kind not in "biuf":
        raise RevealError(
            f"the transform gets all the examples at once, and must return numbers of their shape "
            f"{examples.shape}, not {changed.dtype} of shape {changed.shape}"
        )
    shifted = data.with_split(split, data.kind.as_changed(examples, changed), labels)
    shifted.transformed = (*data.transformed, split)
    return shifted


def with_test(data: Dataset, given: Dataset) -> Dataset:
    """`data`, with the test split of `given` in place of its own."""
    if given.kind != data.kind:
        raise RevealError(
            f"the test split holds {given.kind}, and {data.name} holds {data.kind}: give it with "
            "its own training data, or with a classifier of its own"
        )
    examples, numbers = given.split("test")
    names = np.array(given.classes)
    if all(name.isdecimal() for name in given.classes):
        names = names.astype(np.int64)
        has_numbers_as_names = any(name.isdecimal() for name in data.classes)
        if not has_numbers_as_names and names.max() < len(data.classes):
            names = np.array(data.classes)[names]  # they count as the other splits' labels do
    (labels,), _ = as_labels({"test": names[numbers]}, data.classes)
    changed = data.with_split("test", examples, labels)
    changed.name = f"{data.name} with the test split {given.name}"
    changed.has_other_test = True
    changed.notes = copy.copy(given.notes)
    changed.groups["test"] = given.groups_of("test")
    changed.ids["test"] = given.ids_of("test")
    if not data.kind.has_names:  # the rows of a table may repeat by nature
        changed = _without_copies(changed, fingerprints(examples))
    return changed


def _without_copies(data: Dataset, scored: np.ndarray) -> Dataset:
    for split in [each for each in ("train", "val") if each in data]:
        examples, labels = data.split(split)
        is_new = ~np.isin(fingerprints(examples), scored)
        if is_new.all():
            continue
        groups = data.groups_of(split)[is_new]
        ids = data.ids_of(split)[is_new]
        data = data.with_split(split, examples[is_new], labels[is_new])
        data.groups[split] = groups
        data.ids[split] = ids
        data.notes = [*data.notes, f"left out {(~is_new).sum():,} of {split} that test repeats"]
    return data
