"""A data frame that is given as examples, beside its labels, has names that an array lacks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from revealgym.data.labels import natural_order
from revealgym.errors import RevealError, some_of, warn


def matched(
    parts: Mapping[str, tuple[Any, ...]], in_any_order: bool = False
) -> dict[str, tuple[Any, ...]]:
    """The parts, with each frame's columns in the order of the first frame's."""
    found, first = dict(parts), None
    for split in sorted(parts, key=lambda split: split != "train"):
        frame, *about = parts[split]
        if not hasattr(frame, "columns") or not hasattr(frame, "iloc"):
            continue
        for index in (each.index for each in about if hasattr(each, "iloc")):
            if not index.equals(frame.index) and set(index) == set(frame.index):
                warn(
                    f"the {split} frame and its labels have their index in different orders, and "
                    "were paired by position: sort one"
                )
        if first is None:
            first = list(frame.columns)
            _check_columns(frame, about[0], in_any_order)
        shared = [name for name in first if name in frame.columns]
        if shared != list(frame.columns)[: len(shared)] or shared != first[: len(shared)]:
            if not len(set(shared)) == len(first) == frame.shape[1]:
                odd = set(first) ^ set(frame.columns)
                raise RevealError(f"the {split} frame's columns differ in {some_of(odd)}")
            found[split] = frame[first], *about
    return found


def _check_columns(frame: Any, labels: Any, in_any_order: bool) -> None:
    names, count, labels = list(map(str, frame.columns)), len(frame), np.ravel(labels)
    if not in_any_order and names == sorted(names) != sorted(names, key=natural_order):
        warn("the frame's columns are sorted as text, with 10 before 2, and were read so")
    for name, (_, column) in zip(names, frame.items(), strict=True):
        if count < 8 or column.dtype.kind not in "iuf" or len(labels) != count:
            continue
        values = column.to_numpy(float, na_value=np.nan)
        counts_rows = (np.diff(np.sort(values)) == 1).all()
        if counts_rows or (labels.dtype.kind in "biuf" and (values == labels).all()):
            warn(
                f"the column {name!r} counts the rows or repeats the label, "
                "and was read as data: drop it"
            )
