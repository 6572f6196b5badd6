"""What the classifiers share that are fitted on the very examples that policies then learn on."""

from pathlib import Path

import numpy as np

from revealgym._support.files import sha256
from revealgym._support.formats import Json, digest_of, write_arrays
from revealgym.classifiers.base import Identity
from revealgym.data import Dataset
from revealgym.data.copies import fingerprints
from revealgym.data.ranges import as_ranges, usual_ranges


def fitted_identity(name: str, recipe: str, data: Dataset, *settings: np.ndarray) -> Identity:
    """By what decides the fit, and not by its weights, which rounding moves with the threads."""
    (examples, labels) = data.fitting()
    fit = sha256(examples, labels)
    return Identity(
        name,
        fitted_sha256(recipe, fit, data, *settings),
        False,
        tuple(data.classes),
        data.name,
        fit,
        fingerprints(examples).copy,
        ranges=usual_ranges(data),
    )


def fitted_sha256(recipe: str, fit_sha256: str, data: Dataset, *settings: np.ndarray) -> str:
    groups = data.fitting_groups()
    text = f"{recipe} {fit_sha256}".encode()
    return sha256(text, *settings, *([] if groups is None else [groups]))


def rows_of(identity: Identity, data: Dataset, split: str) -> slice | None:
    """Where a split lies among the examples that a classifier was fitted on, if it does."""
    if "train" not in data:
        return None
    first = len(data.split("train")[1])
    for splits in ["train", "val"], ["train"]:
        is_there = split in splits and splits[-1] in data
        if is_there and identity.fit_sha256 == sha256(*data.fitting(splits)):
            return slice(first) if split == "train" else slice(first, None)
    return None


def prior_of(labels: np.ndarray, classes: int) -> np.ndarray:
    return (np.bincount(labels, minlength=classes) / len(labels)).astype(np.float32)


def save_fitted(
    path: Path, kind: str, identity: Identity, arrays: dict[str, np.ndarray], **more: object
) -> None:
    """A classifier's arrays, with its identity and a hash of them all."""
    arrays = arrays | {"fitted": identity.fitted() if identity.fitted else np.zeros(0, np.int64)}
    about = {
        "sha256": identity.sha256,
        "classes": identity.class_names,
        "dataset": identity.dataset,
        "fit_sha256": identity.fit_sha256,
        "ranges": identity.ranges,
    }
    write_arrays(path, kind, about | more | {"arrays_sha256": digest_of(arrays)}, arrays)


def saved_identity(folder: Path, about: Json, arrays: dict[str, np.ndarray]) -> Identity:
    names = tuple(map(str, about["classes"]))
    fitted = arrays["fitted"].copy if len(arrays["fitted"]) else None
    hashes = about["dataset"], about["fit_sha256"], fitted
    ranges = as_ranges(about.get("ranges", ()))
    return Identity(folder.resolve().name, about["sha256"], False, names, *hashes, ranges=ranges)
