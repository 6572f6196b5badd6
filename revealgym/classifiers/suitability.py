"""Warn when a classifier runs on a data set, but its scores there would mislead."""

import weakref

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.base import Source
from revealgym.classifiers.fitted import rows_of
from revealgym.classifiers.tables.posterior import Posterior
from revealgym.data import Dataset, fashion
from revealgym.data.copies import copies, fingerprints
from revealgym.errors import warn

SAMPLE, LEAST = 256, 20  # examples
NEAR_CHANCE = 0.15  # of the way from chance to perfect

_Checked = dict[tuple[str, str], int]
_checked: weakref.WeakKeyDictionary[Dataset, _Checked] = weakref.WeakKeyDictionary()


def check_suitability(classifier: Source, data: Dataset, split: str) -> int:
    """Warn once for each pair. Returns how many examples of `split` it was fitted on."""
    identity, done = classifier.identity, _checked.setdefault(data, {})
    if isinstance(data, fashion.FashionMNIST) and identity.fit_sha256 == fashion.FIT_SHA256:
        return 0  # the shipped classifiers on their own data
    if isinstance(classifier, Posterior) and identity.dataset == data.name:
        return 0
    if not any(key[0] == identity.sha256 for key in done) and not _was_trained_on(classifier, data):
        _check_answers(classifier, data, "train")
        if identity.dataset == data.name and identity.fitted is None:
            warn(
                f"the classifier {identity.name} was fitted on another version of {data.name}, and "
                "may have seen examples that are now scored: train it again"
            )
    if (identity.sha256, split) not in done:
        # Its file may be numbered or scaled otherwise.
        is_own_table = data.kind.has_names and _was_trained_on(classifier, data)
        if split != "train" and not data.kind.is_temporal and not is_own_table:
            _check_answers(classifier, data, split)
        done[identity.sha256, split] = _count_fitted(classifier, data, split)
    return done[identity.sha256, split]


def is_near_chance(answers: np.ndarray, labels: np.ndarray) -> bool:
    """By Cohen's kappa, so that always naming the commonest class is chance too."""
    size = max(answers.max(), labels.max()) + 1
    chance = np.bincount(answers, None, size) @ np.bincount(labels, None, size) / len(labels) ** 2
    return bool((answers == labels).mean() - chance < NEAR_CHANCE * (1 - chance))


def _was_trained_on(classifier: Source, data: Dataset) -> bool:
    """Then its training has reported its accuracy already."""
    identity = classifier.identity
    if not identity.fit_sha256 or list(identity.class_names) != data.classes:
        return False
    if not data.kind.has_fit_split:
        return rows_of(identity, data, "train") is not None
    return "fit" in data and identity.fit_sha256 == sha256(data.split("fit")[0])


def _check_answers(classifier: Source, data: Dataset, split: str) -> None:
    if split not in data or len(data.split(split)[1]) < LEAST:
        return
    examples, labels = data.split(split)
    sample = np.random.default_rng(0).permutation(len(labels))[:SAMPLE]
    labels, whole = labels[sample], np.array([data.kind.size])
    answers = classifier.trace(examples[sample], whole)[:, 0].argmax(1)
    score = (
        f"the classifier {classifier.identity.name} is right on {(answers == labels).mean():.2f} "
        f"of {len(labels)} whole {split} examples of {data.name}"
    )
    if np.ptp(answers) and (swap := _better_numbering(answers, labels, len(data.classes))):
        warn(
            f"{score}, and far more often with the classes numbered otherwise: it answers "
            f"{data.classes[swap[0]]!r} for {data.classes[swap[1]]!r}. Give the labels as numbers "
            "in the classifier's order, or the names in that order as classes"
        )
    elif is_near_chance(answers, labels):
        warn(f"{score}, which is near chance: check its labels, its classes and its input scale")


def _better_numbering(
    answers: np.ndarray, labels: np.ndarray, classes: int
) -> tuple[int, int] | None:
    """An answer and the label that it stands for, if renumbering helps on examples kept apart."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    gains = np.zeros(len(labels))
    for learn in (np.arange(len(labels)) % 2 == half for half in (0, 1)):
        votes = np.eye(classes) / 2  # a class with no votes keeps its number
        np.add.at(votes, (answers[learn], labels[learn]), 1)
        renumbered = linear_sum_assignment(votes, maximize=True)[1][answers[~learn]]
        gains[~learn] = 1.0 * (renumbered == labels[~learn]) - (answers == labels)[~learn]
    if gains.sum() <= 3 * np.sqrt(np.count_nonzero(gains)):  # three standard errors of a sign test
        return None
    example = np.flatnonzero(gains > 0)[0]
    return answers[example], labels[example]


def _count_fitted(classifier: Source, data: Dataset, split: str) -> int:
    examples, fitted = data.split(split)[0], classifier.identity.fitted
    if fitted is None:
        return 0
    if data.kind.has_names:  # rows of few columns repeat by chance
        count = copies(examples, fitted())
    else:
        count = int(np.isin(fingerprints(examples), fitted()).sum())
    if count:
        warn(
            f"the classifier {classifier.identity.name} was fitted on {count:,} of the "
            f"{len(examples):,} {split} examples of {data.name}, which flatters every score there: "
            "train it again on this data set, or leave those examples out"
        )
    return count
