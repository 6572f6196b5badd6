"""Name the splits that a source has, and carve out those that it lacks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from revealgym.errors import RevealError, warn
from revealgym.kinds.base import Kind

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
TEST_SHARE = 0.2
VAL_SHARE = 0.1
TRAIN_SHARE = 0.25
CARVING_SEED = 0
WORD = re.compile(
    r"[^\W_](?:(?<![a-z])[^\W_]|[^\W_A-Z])*"
)  # a capital after a small letter starts one


@dataclass(frozen=True)
class Part:
    """The examples of one split."""

    examples: np.ndarray
    labels: np.ndarray
    ids: np.ndarray  # as declared, or else each one's place in its source
    has_ids: bool = False  # whether those were declared, and each names one thing in all splits
    group_names: np.ndarray | None = None  # as declared
    groups: np.ndarray | None = None  # a number that examples share if they are not independent

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> "Part":
        arrays = {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        return replace(self, **{name: each[rows] for name, each in arrays.items()})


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
    if given.keys() == {"test"}:
        return dict(given)
    if "train" not in given:
        raise RevealError(f"found no training {kind.many}, only {' and '.join(given)}")
    shares = {"test": TEST_SHARE, "val": VAL_SHARE}
    if needs_fit:
        shares["fit"] = 1 - TRAIN_SHARE
    # NumPy promises that this legacy stream never changes, so neither does a user's split.
    random = np.random.RandomState(CARVING_SEED)
    whole = given["train"]
    rows = {"train": np.arange(len(whole))}
    for name, share in shares.items():
        if name in given:
            continue
        left = rows["train"]
        if whole.groups is None:
            taken = _stratified(whole.labels[left], share, random)
        else:
            taken = _by_group(whole.labels[left], whole.groups[left], share, random)
        if not taken.any():
            _report_too_few(name, kind, whole.groups is not None)
            continue
        for split, members in (name, taken), ("train", ~taken):
            # Shuffled, so that the first examples of data sorted by class are a fair sample.
            rows[split] = left[random.permutation(np.flatnonzero(members))]
    carved = {split: whole.take(each) for split, each in rows.items()} if len(rows) > 1 else {}
    return dict(given) | carved


def fair_order(labels: np.ndarray) -> np.ndarray:
    """An order of a split's examples whose first ones are a fair sample of all its classes.

    That is their own order, unless they are ordered by class.
    """
    counts = np.bincount(labels)
    runs = 1 + np.count_nonzero(np.diff(labels))
    runs_if_shuffled = 1 + len(labels) * (1 - np.square(counts / len(labels)).sum())
    is_sorted = runs == np.count_nonzero(counts) < len(labels) / 2
    if runs == 1 or not (is_sorted or runs < runs_if_shuffled / 4):
        return np.arange(len(labels))
    shuffled = np.random.RandomState(CARVING_SEED).permutation(len(labels))
    by_class = shuffled[labels[shuffled].argsort(kind="stable")]
    place_in_class = np.concatenate([np.arange(count) / count for count in counts if count])
    return by_class[place_in_class.argsort(kind="stable")]


def _report_too_few(split: str, kind: Kind, has_groups: bool) -> None:
    what = "groups or distinct examples" if has_groups else kind.many
    few = f"too few {what} to carve out a {split} split"
    if split != "val" or kind.has_fit_split:
        raise RevealError(few)
    warn(f"there are {few}, or to tune a policy well: each class needs two or more")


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
