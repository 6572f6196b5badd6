"""Name the splits that a source has, and carve out those that it lacks."""

import re
from collections.abc import Mapping

import numpy as np

from revealgym.data.dataset import Labelled
from revealgym.errors import RevealError

SPLIT_WORDS = {
    "fit": "fit",
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
    "t10k": "test",
}
TEST_SHARE, VAL_SHARE, TRAIN_SHARE = 0.2, 0.1, 0.25
CARVING_SEED = 0


def words(name: str) -> list[str]:
    """The lower-case words of a name such as "X_train", "trainX" or "t10k-images"."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def split_named_in(name: str) -> str:
    """The split that a file or array is named after. Data with no such name is "train"."""
    named = [SPLIT_WORDS[word] for word in words(name) if word in SPLIT_WORDS]
    return named[-1] if named else "train"


def complete(given: Mapping[str, Labelled], needs_fit: bool) -> dict[str, Labelled]:
    """Carve the missing splits out of "train", and leave the others whole and in order.

    In turn, "test" takes 20% of each class and "val" 10% of the rest. Of what then remains, the
    policies' "train" keeps 25% and the classifier's "fit" takes 75%.
    """
    if "train" not in given:
        raise RevealError(f"found no training images, only {' and '.join(given) or 'nothing'}")
    splits = dict(given)
    shares = {"test": TEST_SHARE, "val": VAL_SHARE}
    if needs_fit:
        shares["fit"] = 1 - TRAIN_SHARE
    # NumPy promises that this legacy stream never changes, so neither does a user's split.
    random = np.random.RandomState(CARVING_SEED)
    for name, share in shares.items():
        if name not in splits:
            images, labels = splits["train"]
            taken = _stratified(labels, share, random)
            if not taken.any():
                raise RevealError(f"too few images to carve out a {name} split")
            for part, members in ((name, taken), ("train", ~taken)):
                # Shuffled, so that the first images of data sorted by class are a fair sample.
                order = random.permutation(np.flatnonzero(members))
                splits[part] = images[order], labels[order]
    return splits


def _stratified(labels: np.ndarray, share: float, random: np.random.RandomState) -> np.ndarray:
    taken = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = random.permutation(np.flatnonzero(labels == label))
        count = min(max(round(share * len(members)), 1), len(members) - 1)
        taken[members[:count]] = True
    return taken
