"""Number the labels of all splits together, by name. Every reader's labels pass through here."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from revealgym import limits
from revealgym.errors import RevealError, some_of, warn

MISSING = ("", "nan", "n/a", "#n/a", "null")  # what tables put where a label is missing
DOUBTFUL = (*MISSING, "none", "na", "<na>", "?")
USUAL_CLASS = 5  # examples; among classes of this size, one of a single example looks wrong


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
    names = sorted(found, key=natural_order) if classes is None else [str(c) for c in classes]
    if len(names) < 2 or len(set(names)) < len(names):
        raise RevealError(f"a data set needs two or more distinct classes, not {names}")
    known = {name: index for index, name in enumerate(names)}
    if classes is not None and values.dtype.kind == "i":
        known = _by_number(found, names)
    if unknown := [name for name in found if name not in known]:
        raise RevealError(f"label {unknown[0]!r} is not one of the {len(names)} classes")
    labels = np.array([known[name] for name in found], np.int64)[numbers]
    by_split = np.split(labels, np.cumsum([len(part) for part in flat])[:-1])
    _warn_of_doubtful_names(names)
    _warn_of_stray_labels(np.bincount(labels), names)
    _warn_of_unlearnt_classes(dict(zip(parts, by_split, strict=True)), names)
    return by_split, names


def as_groups(given: ArrayLike) -> np.ndarray:
    groups = np.asarray(given, object)
    if groups.ndim != 1:
        raise RevealError(f"groups must have one entry for each example, not shape {groups.shape}")
    groups = np.array([str(group).strip() for group in groups])
    if (missing := np.isin(np.char.lower(groups), (*MISSING, "none", "<na>"))).any():
        raise RevealError(f"example {missing.argmax()} has no group")
    return groups


def natural_order(name: str) -> list[int | str]:
    """A sort key that puts "2" before "10" and "img2" before "img10"."""
    if re.fullmatch(r"-\d+", name):
        return ["", int(name), ""]
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def _by_number(found: list[str], names: list[str]) -> dict[str, int]:
    """Whole numbers beside class names may be indices, the names themselves, or count from 1."""
    by_index, from_one = ({str(first + i): i for i in range(len(names))} for first in (0, 1))
    by_name = {_spelling(name): index for index, name in enumerate(names)}
    are_indices, are_names = (set(found) <= set(each) for each in (by_index, by_name))
    if are_names and are_indices and any(by_name[label] != by_index[label] for label in found):
        are_names = "0" not in found
        warn(
            f"the labels could be the class names ({some_of(names)}) or their positions from 0, "
            f"and were read as {'names' if are_names else 'positions'}: give text labels to be sure"
        )
    if are_names:
        return by_name
    if set(found) == set(from_one):
        warn(f"the labels count from 1, so label 1 was read as the first class, {names[0]!r}")
        return from_one
    if are_indices and "0" not in found:
        warn(f"no example has label 0, which is {names[0]!r}: if labels count from 1, subtract 1")
    return by_index


def _spelling(name: str) -> str:
    """The same for names that a person would call the same."""
    plain = unicodedata.normalize("NFKC", " ".join(name.split())).casefold()
    number = re.fullmatch(r"([+-]?\d{1,18})(\.0*)?", plain)
    return str(int(number[1])) if number else plain


def _warn_of_doubtful_names(names: list[str]) -> None:
    alike = defaultdict(list)
    for name in names:
        alike[_spelling(name)].append(name)
    if twins := [name for group in alike.values() if group[1:] for name in group]:
        warn(
            f"the labels {some_of(twins)} differ only in spelling, and count as separate classes: "
            "if they are one, spell them alike"
        )
    doubtful = [name for name in names if _spelling(name) in DOUBTFUL]
    negative = [name for name in names if re.fullmatch(r"-\d+", name)]
    if doubtful := doubtful + (negative if len(negative) == 1 and len(names) > 2 else []):
        warn(
            f"the label {some_of(doubtful)} counts as a class: if it means none, drop its examples"
        )


def _warn_of_stray_labels(counts: np.ndarray, names: list[str]) -> None:
    strays = np.flatnonzero(counts == 1)
    if len(strays) > max(counts.sum() / 3, USUAL_CLASS):
        warn(
            f"{counts.sum():,} examples have {len(names):,} classes, nearly one each: if the "
            "labels are ids or measurements, name the right column with label= or --label"
        )
    if len(strays) and np.median(counts[counts > 0]) >= USUAL_CLASS:
        warn(
            f"only one example has the label {some_of(names[label] for label in strays)}, which "
            "counts as a class: if it is a typing error or a row of totals, mend the data"
        )


def _warn_of_unlearnt_classes(labels: Mapping[str, np.ndarray], names: list[str]) -> None:
    learnt = [labels[split] for split in ("fit", "train") if split in labels]
    for split in ("val", "test") if learnt else ():
        if len(only := np.setdiff1d(labels.get(split, learnt[0]), np.concatenate(learnt))):
            warn(
                f"{split} has the class {some_of(names[label] for label in only)}, which the "
                "training data lacks: check its spelling, or nothing can learn it"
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
        labels = np.array(items).reshape(labels.shape)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(1) == 1).all():
        labels = labels.argmax(1)
    if labels.ndim != 1:
        raise RevealError(f"labels must have shape (N,), or be one-hot, not {labels.shape}")
    if labels.dtype.kind not in "biuf":
        if (blank := np.char.strip(labels.astype(str)) == "").any():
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
