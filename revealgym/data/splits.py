"""Name the splits that a source has, and carve out those that it lacks."""

import itertools
import re
from collections.abc import Mapping

import numpy as np

from revealgym.errors import RevealError, some_of, warn
from revealgym.kinds.base import Kind

Part = tuple[np.ndarray, ...]  # examples, labels and any groups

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
WORD = re.compile(
    r"[^\W_](?:(?<![a-z])[^\W_]|[^\W_A-Z])*"
)  # a capital after a small letter starts one


def words(name: str) -> list[str]:
    """The lower-case words of a name such as "X_train", "trainX" or "t10k-images"."""
    return [word.lower() for word in WORD.findall(name)]


def split_in(name: str) -> tuple[str | None, str]:
    """The split that a file, folder or array is named after, and the rest of its name."""
    for word in reversed([*WORD.finditer(name)]):
        if split := SPLIT_WORDS.get(word[0].lower()):
            return split, (name[: word.start()].rstrip("-_. ") + name[word.end() :]).strip("-_. ")
    return None, name


def split_named_in(name: str) -> str:
    return split_in(name)[0] or "train"


def complete(given: Mapping[str, Part], kind: Kind, needs_fit: bool) -> dict[str, Part]:
    """Carve the missing splits out of "train", and leave the others whole and in order.

    In turn, "test" takes 20% of each class and "val" 10% of the rest. Of what then remains, the
    policies' "train" keeps 25% and the classifier's "fit" takes 75%. With groups, the shares are
    of groups.
    """
    if "train" not in given:
        raise RevealError(f"found no training {kind.many}, only {' and '.join(given)}")
    splits, groups = dict(given), {split: part[2] for split, part in given.items() if part[2:]}
    for (one, ones), (other, others) in itertools.combinations(groups.items(), 2):
        if len(shared := np.intersect1d(ones, others)):
            warn(f"{one} and {other} share the groups {some_of(shared)}, which flatters the scores")
    shares = {"test": TEST_SHARE, "val": VAL_SHARE} | (
        {"fit": 1 - TRAIN_SHARE} if needs_fit else {}
    )
    # NumPy promises that this legacy stream never changes, so neither does a user's split.
    random = np.random.RandomState(CARVING_SEED)
    for name, share in shares.items():
        if name in splits:
            continue
        _, labels, *grouped = whole = splits["train"]
        taken = (
            _by_group(labels, grouped[0], share, random)
            if grouped
            else _stratified(labels, share, random)
        )
        few = f"too few {'groups' if grouped else kind.many} to carve out a {name} split"
        if not taken.any() and (name != "val" or kind.has_fit_split):
            raise RevealError(few)
        if not taken.any():
            warn(f"there are {few}, or to tune a policy well: each class needs two or more")
            continue
        for part, members in ((name, taken), ("train", ~taken)):
            # Shuffled, so that the first examples of data sorted by class are a fair sample.
            order = random.permutation(np.flatnonzero(members))
            splits[part] = tuple(each[order] for each in whole)
    return splits


def _by_group(
    labels: np.ndarray, groups: np.ndarray, share: float, random: np.random.RandomState
) -> np.ndarray:
    """Groups of one class are drawn class by class, and mixed groups together."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    is_mixed = np.bincount(group, labels != labels[first][group]) > 0
    return _stratified(np.where(is_mixed, -1, labels[first]), share, random)[group]


def _stratified(labels: np.ndarray, share: float, random: np.random.RandomState) -> np.ndarray:
    taken = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = random.permutation(np.flatnonzero(labels == label))
        count = min(max(round(share * len(members)), 1), len(members) - 1)
        taken[members[:count]] = True
    return taken
