"""Read torchvision-style data sets, whose classes are matched by name and not by number."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from revealgym import limits
from revealgym.data.found import Found
from revealgym.data.labels import as_labels
from revealgym.errors import RevealError
from revealgym.kinds import pixels
from revealgym.kinds.base import stacked

Item = tuple[Any, int]  # the data set that holds an example itself, and its index there


def from_samples(given: Mapping[str, Any]) -> Found:
    """Pairs or torchvision data sets by split. Each of the latter numbers its own classes."""
    found = Found({})
    names: dict[str, None] = {}
    for split in sorted(given, key=lambda split: split != "train"):
        if isinstance(given[split], tuple) and len(given[split]) in (2, 3):
            found.parts[split] = given[split]
            continue
        items = _items_of(given[split])
        found.parts[split] = _read(items)
        for holder in {id(holder): holder for holder, _ in items}.values():
            names |= dict.fromkeys(_names_in(holder).values())
    if names:
        found.classes = list(names)
        for split, (images, labels, *groups) in found.parts.items():
            numbers = as_labels({split: labels}, found.classes)[0][0]
            found.parts[split] = images, np.array(found.classes)[numbers], *groups
    return found


def _items_of(samples: Any) -> list[Item]:
    """Looks through a Subset and a ConcatDataset."""
    if not (hasattr(samples, "__getitem__") and hasattr(samples, "__len__")) or not len(samples):
        raise RevealError(
            "a data set is a name, a path, a pair (images, labels) or a torchvision data set, "
            f"not {type(samples).__name__}"
        )
    limits.check_at_most(len(samples), limits.MAX_IMAGES, "images")
    is_torchs = type(samples).__module__.startswith("torch.")  # a subclass may change its items
    if is_torchs and hasattr(samples, "datasets"):
        return [item for each in samples.datasets for item in _items_of(each)]
    if is_torchs and hasattr(samples, "indices"):
        whole = _items_of(samples.dataset)
        return [whole[index] for index in samples.indices]
    return [(samples, index) for index in range(len(samples))]


def _names_in(holder: Any) -> dict[int, str]:
    """The name of each label. A `target_transform` gives labels that these names do not fit."""
    if getattr(holder, "target_transform", None) is not None:
        return {}
    if getattr(holder, "class_to_idx", None):
        return {label: str(name) for name, label in sorted(holder.class_to_idx.items(), key=_last)}
    if getattr(holder, "classes", None) is not None:
        return dict(enumerate(map(str, holder.classes)))
    return _names_in(holder.dataset) if hasattr(holder, "dataset") else {}


def _last(pair: tuple[str, int]) -> int:
    return pair[1]


def _read(items: list[Item]) -> tuple[np.ndarray, list[Any]]:
    from revealgym.data.readers import pictures  # Pillow is slow to import

    names = {key: _names_in(holder) for key, holder in {id(h): h for h, _ in items}.items()}
    if any(names.values()) and not all(names.values()):
        raise RevealError("only some of the joined data sets name their classes: name all or none")
    images = []
    labels = []
    are_pictures = True
    for holder, index in items:
        image, label = _item(holder, index)
        are_pictures &= hasattr(image, "getbands")
        images.append(pictures.pixels_of(image, True) if are_pictures else np.asarray(image))
        if len(images) == 1:
            limits.check_images((len(items), *images[0].shape))
        label = np.asarray(label)
        labels.append(names[id(holder)].get(label.item(), label) if label.size == 1 else label)
    whole = pictures.stacked(images, range(len(items)))[0] if are_pictures else stacked(images)
    images.clear()
    # Each torchvision data set has a transform of its own, and so a scale of its own.
    return pixels.as_images(whole, pixels.has_unit_scale([whole])), labels


def _item(holder: Any, index: int) -> tuple[Any, Any]:
    """An `ImageFolder`'s own loader clips 16-bit images to white, so those are read again."""
    from revealgym.data.readers import pictures

    item = holder[index]
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise RevealError("each item of a data set must be a pair (image, label)")
    if getattr(getattr(holder, "loader", None), "__name__", "") != "default_loader":
        return item[0], item[1]
    path = Path(holder.samples[index][0])
    deep = pictures.opened_if_deep(path)
    if deep is not None and holder.transform is not None:
        raise RevealError(
            f"{path} has more than 8 bits, which ImageFolder clips before its transform: leave the "
            "transform out, or give the folder's path"
        )
    return item[0] if deep is None else deep, item[1]
