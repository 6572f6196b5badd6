"""Number the labels of all splits together, by name. Every reader's labels pass through here."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from revealgym import limits
from revealgym._support.spelling import merged_spellings, spelling_of
from revealgym.errors import RevealError, some_of, warn
from revealgym.kinds.columns import MISSING_IN_ANY_CASE

USUAL_CLASS = 5  # examples; among classes of this size, one of a single example looks wrong
NO_GROUP = [*(MISSING_IN_ANY_CASE - {"na"}), "none"]  # NA may be a region
DECLARE = "list all the classes in classes= or --classes"


def as_labels(
    parts: Mapping[str, ArrayLike], classes: Sequence[object] | None
) -> tuple[list[np.ndarray], list[str]]:
    """The labels of each split as numbers from 0, and the names of the classes.

    With `classes`, a label is an index into it or one of its names. Without, the distinct labels
    are sorted, numbers by value, and numbered from 0.
    """
    if isinstance(classes, Mapping | Set):
        raise RevealError("classes must be a list of names, in the order of the labels")
    flat = [_flat(split, part) for split, part in parts.items()]
    values, numbers = np.unique(np.concatenate(flat), return_inverse=True)
    limits.check_at_most(len(values if classes is None else classes), limits.MAX_CLASSES, "classes")
    found = [str(value) for value in values]
    if classes is None:
        merged = _merged(dict(zip(found, np.bincount(numbers).tolist(), strict=True)))
        names = sorted(set(merged.values()), key=natural_order)
        known = {label: names.index(name) for label, name in merged.items()}
    else:
        names = [str(name) for name in classes]
        known = _by_number(found, names) if values.dtype.kind == "i" else _by_name(found, names)
    if len(names) < 2 or len(set(names)) < len(names):
        raise RevealError(f"a data set needs two or more distinct classes, not {names}")
    if unknown := [name for name in found if name not in known]:
        raise RevealError(f"label {unknown[0]!r} is not one of the {len(names)} classes")

    labels = np.array([known[name] for name in found], np.int64)[numbers]
    by_split = np.split(labels, np.cumsum([len(part) for part in flat])[:-1])
    if classes is None:
        _check_stray_labels(np.bincount(labels), names)
        _check_unlearnt_classes(dict(zip(parts, by_split, strict=True)), names)
    return by_split, names


def as_groups(given: ArrayLike) -> np.ndarray:
    groups = np.asarray(given, object)
    if groups.ndim != 1:
        raise RevealError(f"groups must have one entry for each example, not shape {groups.shape}")
    groups = as_names(groups)
    missing = np.isin(np.char.lower(groups), NO_GROUP)
    if missing.any():
        raise RevealError(f"example {missing.argmax()} has no group")
    return groups


def as_names(given: np.ndarray) -> np.ndarray:
    """Ids or groups as text. pandas makes 101.0 of 101 in a column with a gap."""
    names = np.char.strip(given.astype(str))
    whole, point, decimals = np.char.partition(names, ".").T
    is_whole = (point == ".") & (decimals == "0") & np.char.isdecimal(whole)
    return np.where(is_whole, whole, names)


def natural_order(name: str) -> list[int | str]:
    """A sort key that puts "2" before "10" and "img2" before "img10"."""
    if re.fullmatch(r"-\d+", name):
        return ["", int(name), ""]
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def _merged(counts: dict[str, int]) -> dict[str, str]:
    """The class of each label that was found. What may be no class at all is refused."""
    doubtful = [name for name in counts if spelling_of(name) in MISSING_IN_ANY_CASE]
    negative = [name for name in counts if re.fullmatch(r"-\d+", name)]
    is_scale = len(counts) <= 3 and negative == ["-1"]  # as -1, 0 and 1 are
    if len(negative) == 1 and len(counts) > 2 and not is_scale:
        doubtful += negative
    if doubtful:
        raise RevealError(
            f"the label {some_of(doubtful)} may stand for a missing one: if so, drop its examples, "
            f"and if it is a class, {DECLARE}"
        )
    merged = merged_spellings(counts, "the labels", DECLARE)
    by_value = defaultdict(list)
    for name in sorted(set(merged.values())):
        by_value[_as_number(name)].append(name)
    for names in by_value.values():
        if len(names) > 1:
            raise RevealError(
                f"the labels {some_of(names)} are one number in two spellings: if they are one "
                f"class, spell them alike, and if not, {DECLARE}"
            )
    return merged


def _by_name(found: list[str], names: list[str]) -> dict[str, int]:
    """A label is the class of its very name, or else the only one of its spelling."""
    known = {}
    for label in found:
        alike = [i for i, name in enumerate(names) if spelling_of(name) == spelling_of(label)]
        if label in names:
            known[label] = names.index(label)
        elif len(alike) == 1:
            known[label] = alike[0]
    return known


def _by_number(found: list[str], names: list[str]) -> dict[str, int]:
    """Whole numbers beside class names may be indices, the names themselves, or count from 1."""
    by_index = {str(index): index for index in range(len(names))}
    from_one = {str(index + 1): index for index in range(len(names))}
    by_name = {_as_number(name): index for index, name in enumerate(names)}
    are_indices = set(found) <= set(by_index)
    are_names = set(found) <= set(by_name)
    if are_names and are_indices and any(by_name[label] != by_index[label] for label in found):
        if "0" in found:
            raise RevealError(
                f"the labels could be the class names ({some_of(names)}) or their positions from "
                "0: give the labels as text"
            )
        return by_name
    if are_names:
        return by_name
    if set(found) == set(from_one):
        return from_one
    if are_indices and "0" not in found:
        raise RevealError(
            f"no example has label 0, which is {names[0]!r}, so the labels may count from 0 or "
            "from 1: give each label as the name of its class"
        )
    return by_index


def _as_number(name: str) -> str:
    """The same for "01", "+1" and "1.0". Any other name stays as it is."""
    spelling = spelling_of(name)
    return str(int(spelling)) if re.fullmatch(r"[+-]?\d{1,18}", spelling) else name


def _check_stray_labels(counts: np.ndarray, names: list[str]) -> None:
    strays = np.flatnonzero(counts == 1)
    if len(strays) > max(counts.sum() / 3, USUAL_CLASS):
        raise RevealError(
            f"{counts.sum():,} examples have {len(names):,} classes, nearly one each: if the "
            "labels are ids or measurements, name the right column with label= or --label. If "
            f"they are classes, {DECLARE}"
        )
    if len(strays) and np.median(counts[counts > 0]) >= USUAL_CLASS:
        warn(
            f"only one example has the label {some_of(names[label] for label in strays)}, which "
            "counts as a class: if it is a typing error or a row of totals, mend the data"
        )


def _check_unlearnt_classes(labels: Mapping[str, np.ndarray], names: list[str]) -> None:
    learnt = [labels[split] for split in ("fit", "train") if split in labels]
    for split in ("val", "test") if learnt else ():
        only = np.setdiff1d(labels.get(split, learnt[0]), np.concatenate(learnt))
        if len(only):
            raise RevealError(
                f"{split} has the class {some_of(names[label] for label in only)}, which the "
                "training data lacks: spell the labels alike in every split or, if the class is "
                f"really new, {DECLARE}"
            )


def _flat(split: str, given: ArrayLike) -> np.ndarray:
    try:
        labels = np.asarray(given)
        labels = np.char.decode(labels, "utf-8") if labels.dtype.kind == "S" else labels
    except ValueError as error:
        raise RevealError(
            f"the labels of {split} are not one number or text each: {error}"
        ) from error
    if labels.dtype == object or np.ma.is_masked(given):
        items: list[object] = np.ma.asarray(given, object).ravel().tolist()
        for place, item in enumerate(items):
            if item is None or str(item) == "<NA>" or (isinstance(item, Real) and item != item):
                raise RevealError(f"example {place} of {split} has no label: drop it, or label it")
        items = [item.decode() if isinstance(item, bytes) else item for item in items]
        labels = np.array(items).reshape(labels.shape)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(1) == 1).all():
        labels = labels.argmax(1)
    if labels.ndim != 1:
        raise RevealError(f"labels must have shape (N,), or be one-hot, not {labels.shape}")
    if labels.dtype.kind not in "biuf":
        blank = np.char.strip(labels.astype(str)) == ""
        if blank.any():
            raise RevealError(
                f"example {blank.argmax()} of {split} has no label: drop it, or label it"
            )
        return labels.astype(str)
    if (
        labels.dtype.kind == "f"
        and (odd := ~np.isfinite(labels) | (np.rint(labels) != labels)).any()
    ):
        raise RevealError(f"labels must be whole numbers or text, not {labels[odd][0]}")
    return labels.astype(np.int64)
