"""Build checked data sets from arrays, traces and torchvision data sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from revealgym import limits
from revealgym.data import frames, splits
from revealgym.data.copies import copies, fingerprints
from revealgym.data.dataset import Dataset, SeriesDataset, TraceDataset
from revealgym.data.labels import as_groups, as_labels
from revealgym.errors import RevealError, check_choice, warn
from revealgym.kinds import pixels
from revealgym.kinds.base import Kind, stacked
from revealgym.kinds.images import Images
from revealgym.kinds.series import Series
from revealgym.kinds.tables import Tables
from revealgym.kinds.traces import Traces

Pair = tuple[Any, ...]  # examples and labels, and perhaps their groups


@dataclass
class Found:
    """What a reader found: the examples of each split, as they were stored."""

    parts: dict[str, Pair]
    classes: Sequence[str] | None = None
    kind: type[Kind] = Images
    notes: list[str] = field(default_factory=list)  # for the line on what was loaded
    channels: list[str] = field(default_factory=list)
    has_columns: bool = False
    scale: str = ""  # if the reader has converted the values already
    knows_axes: bool = True  # or else channels and time may have been swapped


def from_arrays(
    images: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "arrays",
    groups: Any = None,
    fit: bool = True,
) -> Dataset:
    """A data set from images and labels. `test` and `val` are carved out unless given.

    Examples with the same entry in `groups` stay in one split. With `fit=False`, none is set aside
    to fit a classifier.
    """
    return build(Found(_parts((images, labels), val, test, groups), classes), name, fit)


def from_traces(
    traces: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "traces",
    groups: Any = None,
) -> Dataset:
    """A data set from probabilities (examples, steps, classes), for any early classification task.

    `traces[:, t]` is the belief after t steps, so `traces[:, 0]` comes before any input. Traces of
    unequal length come as a list.
    """
    return build(Found(_parts((traces, labels), val, test, groups), classes, Traces), name)


def from_series(
    series: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "series",
    groups: Any = None,
    prefix_scaling: bool | None = None,
) -> Dataset:
    """A data set from an array (N, length) or (N, channels, length), or a list of series.

    `prefix_scaling` is as in `load_dataset`.
    """
    parts = _parts((series, labels), val, test, groups)
    found = Found(parts, classes, Series, knows_axes=hasattr(series, "columns"))
    return build(found, name).with_prefix_scaling(prefix_scaling)


def from_table(
    table: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "table",
    groups: Any = None,
) -> Dataset:
    """A data set from a data frame, or from an array (rows, columns), whose names are "0", "1", ...

    A column whose type is not a number's holds categories. NaN and None are missing values.
    """
    return build(Found(_parts((table, labels), val, test, groups), classes, Tables), name)


def build(found: Found, name: str, fit: bool = True) -> Dataset:
    """The one point that all data passes."""
    for split in found.parts:
        check_choice("split", split, dict.fromkeys(splits.SPLIT_WORDS.values()))
    if not found.parts:
        raise RevealError(f"found no {found.kind.many}")
    found.parts = frames.matched(found.parts, found.kind.has_names)
    first = sorted(found.parts, key=lambda split: split != "train")
    kind, checked = found.kind.of([found.parts[split][0] for split in first])
    inputs = [checked[first.index(split)] for split in found.parts]
    if kind.is_temporal and not found.knows_axes and kind.shape[0] > kind.size:
        warn(
            f"the series have {kind.shape[0]} channels of {kind.size} points: are the axes swapped?"
        )
    labelled = {split: part[1] for split, part in found.parts.items()}
    labels, names = as_labels(labelled, kind.class_names([*labelled.values()], found.classes))
    given = {
        split: (values, numbers, *map(as_groups, part[2:]))
        for (split, part), values, numbers in zip(found.parts.items(), inputs, labels, strict=True)
    }
    for split, (values, *about) in given.items():
        for what, each in zip(("labels", "groups"), about, strict=False):
            if len(values) != len(each):
                raise RevealError(
                    f"{split} has {len(values):,} {kind.many} but {len(each):,} {what}"
                )
    if len({values.shape[1:] for values in inputs}) > 1:
        shapes = ", ".join(f"{split} {part[0].shape[1:]}" for split, part in given.items())
        raise RevealError(f"the splits have mixed sizes: {shapes}")
    parts = splits.complete(given, kind, needs_fit=kind.has_fit_split and fit)
    if (
        found.kind is Traces
        and "test" in given
        and (count := copies(given["test"][0], fingerprints(given["train"][0])))
    ):
        warn(f"{count:,} test traces are copies of train ones, which flatters fitted policies")
    holder = next((h for h in (SeriesDataset, TraceDataset) if h.holds is found.kind), Dataset)
    data = holder(name, names, {split: (part[0], part[1]) for split, part in parts.items()}, kind)
    data.groups = {split: part[2] for split, part in parts.items() if part[2:]}
    data.val_is_carved = "val" in parts and "val" not in given
    data.scale = found.scale or found.kind.scale_of([part[0] for part in found.parts.values()])
    data.channels = found.channels
    data.prefix_scaling = kind.was_normalised(data.split("train")[0])
    data.notes = [note for note in found.notes if note]
    return data


def from_samples(given: Mapping[str, object]) -> Found:
    """Pairs or torchvision data sets by split. Each of the latter numbers its own classes."""
    parts = {split: unpack(samples) for split, samples in given.items()}
    own = {split: names for split, each in given.items() if (names := _class_names(each))}
    if not own:
        return Found(parts)
    classes = list(
        dict.fromkeys([*own.get("train", []), *(n for each in own.values() for n in each)])
    )
    for split, (images, labels) in parts.items():
        names = own.get(split, classes)
        numbers = (
            np.ravel(labels)
            if _are_indices(labels, names)
            else as_labels({split: labels}, names)[0][0]
        )
        parts[split] = images, np.array(names)[numbers]
    return Found(parts, classes)


def _class_names(samples: object) -> list[str]:
    if getattr(samples, "classes", None) is not None:
        return [str(name) for name in samples.classes]  # type: ignore[attr-defined]
    return _class_names(samples.dataset) if hasattr(samples, "dataset") else []  # a Subset


def _are_indices(labels: ArrayLike, classes: Sequence[str]) -> bool:
    numbers = np.asarray(labels)
    is_flat = numbers.dtype.kind in "iu" and numbers.size == len(numbers)
    return is_flat and 0 <= numbers.min() <= numbers.max() < len(classes)


def unpack(samples: Any) -> Pair:
    """Images and labels from a pair of arrays, or from a torchvision-style data set."""
    if isinstance(samples, tuple) and len(samples) == 2:
        return samples
    if not (hasattr(samples, "__getitem__") and hasattr(samples, "__len__")) or not len(samples):
        raise RevealError(
            "a data set is a name, a path, a pair (images, labels) or a torchvision data set, "
            f"not {type(samples).__name__}"
        )
    if not isinstance(samples[0], tuple | list) or len(samples[0]) != 2:
        raise RevealError("each item of a data set must be a pair (image, label)")
    limits.check_images((len(samples), *np.asarray(samples[0][0]).shape))
    items = [samples[index] for index in range(len(samples))]
    if all(hasattr(image, "getbands") for image, _ in items):
        from revealgym.data.readers import pictures  # Pillow is slow to import

        images, _ = pictures.stacked(
            [pictures.pixels_of(image, keep_colour=True) for image, _ in items], range(len(items))
        )
    else:
        images = stacked([np.asarray(image) for image, _ in items])
    # Each torchvision data set has a transform of its own, and so a scale of its own.
    images = pixels.as_images(images, pixels.has_unit_scale([images]))
    return images, [np.asarray(label) for _, label in items]


def _parts(train: Pair, val: Pair | None, test: Pair | None, groups: Any) -> dict[str, Pair]:
    parts = {"train": train if groups is None else (*train, groups), "val": val, "test": test}
    for split, pair in parts.items():
        if pair is not None and not (isinstance(pair, tuple | list) and len(pair) in (2, 3)):
            raise RevealError(f"{split} must be a pair (examples, labels)")
    return {split: pair for split, pair in parts.items() if pair is not None}
