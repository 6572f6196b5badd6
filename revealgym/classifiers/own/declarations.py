"""What a user says of their own model: its name, its normalisation, and what it was trained on."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from revealgym.classifiers.base import Normalisation, Source
from revealgym.data import Dataset
from revealgym.data.builtin import fashion
from revealgym.errors import RevealError, check_choice
from revealgym.kinds.base import Kind, untracked
from revealgym.kinds.images import Images

DECLARE = (
    'give load_classifier trained_on="all" if it saw all 60,000 training images, or "fit" if it '
    "saw none after the first 50,000. For a command, have your factory return that call's result"
)


def as_normalisation(given: Any, kind: Kind) -> Normalisation | None:
    """A pair (mean, std) of numbers or of lists by channel, or torchvision's `Normalize`."""
    if given is None:
        return None
    channels = Images.required(kind).planes[0]
    pair = (given.mean, given.std) if hasattr(given, "inplace") else given
    try:
        means, deviations = (
            np.broadcast_to(np.asarray(untracked(each), float).ravel(), channels) for each in pair
        )
    except (TypeError, ValueError) as error:
        raise RevealError(
            f"normalize is a pair (mean, std), each of one number or of {channels}, not {given!r}"
        ) from error
    if not (np.abs(means) <= 1).all() or not ((deviations > 0) & (deviations <= 1)).all():
        raise RevealError(
            f"normalize is for pixels from 0 to 1, so a mean lies within 1 and a std above 0 and "
            f"up to 1, not {given!r}"
        )
    return tuple(means.tolist()), tuple(deviations.tolist())


def declared(classifier: Source, name: str | None, trained_on: str | None) -> Source:
    identity = classifier.identity
    if name is not None:
        if not (isinstance(name, str) and name.strip()):
            raise RevealError(f"name must be some text, not {name!r}")
        identity = replace(identity, name=name)
    if trained_on is not None:
        check_choice("trained_on", trained_on, ("fit", "all"))
        if not is_own(classifier):
            raise RevealError(f"{identity.name} knows what it was trained on: leave trained_on out")
        identity = replace(identity, trained_on=trained_on)
    if identity is classifier.identity:
        return classifier
    changed = copy.copy(classifier)
    changed.identity = identity
    return changed


def is_own(classifier: Source) -> bool:
    """Whether it is a user's model, which was trained elsewhere."""
    return classifier.own_model()[0] is not classifier and not classifier.identity.fit_sha256


def may_know(classifier: Source, data: Dataset, split: str) -> bool:
    """Most networks for FashionMNIST saw all its training images, and so our "train" and "val"."""
    if split == "test" or classifier.identity.trained_on or not is_own(classifier):
        return False
    return fashion.holds_official_training_images(data)
