"""Build checked data sets from arrays, traces and torchvision data sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from revealgym import limits
from revealgym.data import splits
from revealgym.data.dataset import Dataset, SeriesDataset, TraceDataset
from revealgym.data.labels import as_labels
from revealgym.errors import RevealError, check_choice
from revealgym.kinds import pixels
from revealgym.kinds.base import Kind, stacked
from revealgym.kinds.images import Images
from revealgym.kinds.series import Series
from revealgym.kinds.traces import Traces

Pair = tuple[Any, Any]


@dataclass
class Source:
    """What a reader found: (inputs, labels) by split, as they were stored."""

    parts: Mapping[str, Pair]
    classes: Sequence[str] | None = None
    kind: type[Kind] = Images


def from_arrays(
    images: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "arrays",
) -> Dataset:
    """A data set from images and labels. `test` and `val` are carved out unless given."""
    return build(Source(_parts((images, labels), val, test), classes), name)


def from_traces(
    traces: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "traces",
) -> Dataset:
    """A data set from probabilities (images, steps, classes), for any early classification task.

    `traces[:, t]` is the belief after t steps, so `traces[:, 0]` comes before any input.
    """
    return build(Source(_parts((traces, labels), val, test), classes, Traces), name)


def from_series(
    series: Any,
    labels: Any,
    *,
    test: Pair | None = None,
    val: Pair | None = None,
    classes: Sequence[str] | None = None,
    name: str = "series",
) -> Dataset:
    """A data set from an array (N, length) or (N, channels, length), or a list of series."""
    return build(Source(_parts((series, labels), val, test), classes, Series), name)


def build(source: Source, name: str) -> Dataset:
    for split in source.parts:
        check_choice("split", split, dict.fromkeys(splits.SPLIT_WORDS.values()))
    if not source.parts:
        raise RevealError("found no images")
    inputs = source.kind.checked([values for values, _ in source.parts.values()])
    kind = source.kind(inputs[0].shape[1:])
    classes = kind.class_names([labels for _, labels in source.parts.values()], source.classes)
    labels, names = as_labels({split: part[1] for split, part in source.parts.items()}, classes)

    given = dict(zip(source.parts, zip(inputs, labels, strict=True), strict=True))
    for split, (values, numbers) in given.items():
        if len(values) != len(numbers):
            raise RevealError(
                f"{split} has {len(values):,} {kind.name} but {len(numbers):,} labels"
            )
    if len({values.shape[1:] for values in inputs}) > 1:
        shapes = ", ".join(f"{split} {values.shape[1:]}" for split, (values, _) in given.items())
        raise RevealError(f"the splits have mixed sizes: {shapes}")
    holder = next((h for h in (SeriesDataset, TraceDataset) if h.holds is source.kind), Dataset)
    return holder(name, names, splits.complete(given, needs_fit=kind.has_fit_split), kind)


def from_samples(given: Mapping[str, object]) -> Source:
    """Pairs or torchvision data sets by split. Each of the latter numbers its own classes."""
    parts = {split: unpack(samples) for split, samples in given.items()}
    own = {split: names for split, each in given.items() if (names := _class_names(each))}
    if not own:
        return Source(parts)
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
    return Source(parts, classes)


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

        images = pictures.stacked(
            [pictures.pixels_of(image, keep_colour=True) for image, _ in items], range(len(items))
        )
    else:
        images = stacked([np.asarray(image) for image, _ in items])
    # Each torchvision data set has a transform of its own, and so a scale of its own.
    images = pixels.as_images(images, pixels.has_unit_scale([images]))
    return images, [np.asarray(label) for _, label in items]


def _parts(train: Pair, val: Pair | None, test: Pair | None) -> dict[str, Pair]:
    parts = {"train": train, "val": val, "test": test}
    for split, pair in parts.items():
        if pair is not None and not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise RevealError(f"{split} must be a pair (examples, labels)")
    return {split: pair for split, pair in parts.items() if pair is not None}
