"""What the classifiers share that are fitted on the very examples that policies then learn on."""

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.base import Identity
from revealgym.data import Dataset
from revealgym.data.copies import fingerprints


def fitted_identity(name: str, recipe: str, data: Dataset, *settings: np.ndarray) -> Identity:
    """By what decides the fit, and not by its weights, which rounding moves with the threads."""
    (examples, labels), groups = data.fitting(), data.fitting_groups()
    fit = sha256(examples, labels)
    digest = sha256(f"{recipe} {fit}".encode(), *settings, *([] if groups is None else [groups]))
    return Identity(
        name, digest, False, tuple(data.classes), data.name, fit, fingerprints(examples).copy
    )


def rows_of(identity: Identity, data: Dataset, split: str) -> slice | None:
    """Where a split lies among the examples that a classifier was fitted on, if it does."""
    first = len(data.split("train")[1])
    for splits in ["train", "val"], ["train"]:
        is_there = split in splits and splits[-1] in data
        if is_there and identity.fit_sha256 == sha256(*data.fitting(splits)):
            return slice(first) if split == "train" else slice(first, None)
    return None


def prior_of(labels: np.ndarray, classes: int) -> np.ndarray:
    return (np.bincount(labels, minlength=classes) / len(labels)).astype(np.float32)
