"""Refuse a classifier that runs on a data set, but whose scores there would mislead."""

import weakref

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.base import Source
from revealgym.classifiers.fitted import rows_of
from revealgym.classifiers.tables.posterior import Posterior
from revealgym.data import Dataset, fashion
from revealgym.data.copies import count_known
from revealgym.errors import RevealError, warn

SAMPLE, LEAST = 256, 20  # examples
NEAR_CHANCE = 0.15  # of the way from chance to perfect

# For each data set, the classifiers that have passed on it, by split.
_passed: weakref.WeakKeyDictionary[Dataset, set[tuple[str, str]]] = weakref.WeakKeyDictionary()


def check_suitability(classifier: Source, data: Dataset, split: str) -> None:
    """Refuse a leak or classes in another order, and warn once of a weak classifier."""
    identity = classifier.identity
    is_packaged = isinstance(data, fashion.FashionMNIST) and not data.has_other_test
    if is_packaged and identity.fit_sha256 == fashion.FIT_SHA256:
        return  # the shipped classifiers on their own data
    if isinstance(classifier, Posterior) and identity.dataset == data.name:
        return
    passed = _passed.setdefault(data, set())
    key = f"{identity.sha256} {identity.output_fingerprints}"  # no hash covers a user's code
    is_own_data = _was_trained_on(classifier, data)
    if (key, split) in passed:
        return
    if not (is_own_data or data.has_other_test) and not any(other == key for other, _ in passed):
        _check_answers(classifier, data, "train")
    # Another file may be numbered or scaled otherwise than the training file.
    may_differ = data.kind.has_fit_split or not is_own_data
    if may_differ and split not in ("train", *data.transformed):
        _check_answers(classifier, data, split)
    if not is_own_data or data.kind.has_fit_split:
        _refuse_fitted(classifier, data, split, is_own_data)
    passed.add((key, split))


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
    if split not in data or len(data.groups_of(split)) < LEAST:
        return
    examples, labels = data.split(split)
    sample = np.random.default_rng(0).permutation(len(labels))[:SAMPLE]
    labels = labels[sample]
    whole = np.array([data.kind.size])
    answers = classifier.trace(examples[sample], whole)[:, 0].argmax(1)
    score = (
        f"the classifier {classifier.identity.name} is right on {(answers == labels).mean():.2f} "
        f"of {len(labels)} whole {split} examples of {data.name}"
    )
    if np.ptp(answers) and (swap := _better_numbering(answers, labels, len(data.classes))):
        raise RevealError(
            f"{score}, and far more often with the classes numbered otherwise: it answers "
            f"{data.classes[swap[0]]!r} for {data.classes[swap[1]]!r}. Give the labels as numbers "
            "in the classifier's order, or the names in that order as classes="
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


def _refuse_fitted(classifier: Source, data: Dataset, split: str, is_own_data: bool) -> None:
    identity = classifier.identity
    if identity.fitted is None:
        if identity.dataset == data.name and not is_own_data:
            raise RevealError(
                f"the classifier {identity.name} was fitted on data named {data.name}, and keeps "
                "no record of which examples: fit it again. If it has seen none of these, give "
                "this data another name"
            )
        return
    examples = data.split(split)[0]
    # What a data set repeats in its own fit split was judged to be chance when it was loaded.
    if is_own_data and data.ids and not data.has_other_test:
        return
    count = count_known(examples, identity.fitted(), may_repeat=data.kind.has_names)
    if count:
        raise RevealError(
            f"the classifier {identity.name} was fitted on {count:,} of the {len(examples):,} "
            f"{split} examples of {data.name}, which would flatter every score there: train it "
            "again on this data set, or leave those examples out"
        )
