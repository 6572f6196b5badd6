"""The same data set with other examples to score: transformed ones, or other splits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from revealgym.data.builtin import fashion
from revealgym.data.dataset import SPLITS, Dataset
from revealgym.data.independence import separated
from revealgym.data.labels import as_labels
from revealgym.data.splits import fair_order
from revealgym.errors import RevealError, located
from revealgym.kinds.base import untracked

Transform = Callable[[np.ndarray], Any]


def with_transform(data: Dataset, split: str, transform: Transform) -> Dataset:
    """`transform` gets a copy of all the split's examples, and returns as many in the same form."""
    if not callable(transform):
        raise RevealError(f"transform is a function from examples to examples, not {transform!r}")
    part = data.part(split)
    examples = part.examples
    try:
        changed = np.asarray(untracked(transform(data.kind.for_changing(examples))))
    except Exception as error:
        raise RevealError(f"the transform failed: {located(error)}") from error
    if changed.shape != examples.shape or changed.dtype.kind not in "biuf":
        raise RevealError(
            f"the transform gets all the examples at once, and must return numbers of their shape "
            f"{examples.shape}, not {changed.dtype} of shape {changed.shape}"
        )
    changed = data.kind.as_changed(examples, changed)
    shifted = data.with_parts({split: replace(part, examples=changed)})
    shifted.transformed = (*data.transformed, split)
    return shifted


def with_test(data: Dataset, given: Dataset) -> Dataset:
    """`data`, with the test split of `given` in place of its own."""
    test = given.part("test")
    examples = data.kind.adopted(test.examples, given.kind)
    if examples is None:
        raise RevealError(
            f"the test split holds {given.kind}, and {data.name} holds {data.kind}: give it with "
            "its own training data, or with a classifier of its own"
        )
    parts = {split: data.part(split) for split in ("fit", "train", "val") if split in data}
    test = replace(test, examples=examples, labels=_labels_among(data.classes, given))
    kept, notes = separated(
        parts | {"test": test},
        data.kind,
        finds_copies=data.finds_copies and given.finds_copies,
        new=["test"],
    )
    changed = data.with_parts(kept, without=parts.keys() - kept.keys())
    changed.name = f"{data.name} with the test split {given.name}"
    changed.has_other_test = True
    changed.notes = list(dict.fromkeys([*given.notes, *notes]))
    return changed


def from_test_alone(data: Dataset) -> Dataset:
    """For a model that saw all the training data: 40%, 10% and 50% of the test split."""
    if data.is_from_test:
        return data
    is_ours = isinstance(data, fashion.FashionMNIST)
    keeps_test = is_ours and data.has_other_test
    test = (fashion.load_packaged() if keeps_test else data).part("test")
    if test.groups is not None and len(np.unique(test.groups)) < len(test):
        raise RevealError(
            f'the test examples of {data.name} form groups, so trained_on="all" cannot cut them: '
            "give train, val and test splits that the model has not seen"
        )
    rows = np.split(fair_order(test.labels), [2 * len(test) // 5, len(test) // 2])
    parts = {split: test.take(np.sort(own)) for split, own in zip(SPLITS, rows, strict=True)}
    if not all(map(len, parts.values())):
        raise RevealError(f'{data.name} has too few test examples for trained_on="all"')
    if keeps_test:
        del parts["test"]
    changed = data.with_parts(parts)
    changed.is_from_test = True
    return changed


def _labels_among(classes: list[str], given: Dataset) -> np.ndarray:
    names = np.array(given.classes)
    if all(name.isdecimal() for name in given.classes):
        names = names.astype(np.int64)
        has_numbers_as_names = any(name.isdecimal() for name in classes)
        if not has_numbers_as_names and names.max() < len(classes):
            names = np.array(classes)[names]  # they count as the other splits' labels do
    return as_labels({"test": names[given.split("test")[1]]}, classes)[0][0]
