"""Refuse a classifier that runs on a data set, but whose scores there would mislead."""

import weakref

import numpy as np

from revealgym._support.files import sha256
from revealgym.classifiers.base import Source
from revealgym.classifiers.fitted import rows_of
from revealgym.data import Dataset
from revealgym.data.builtin import fashion
from revealgym.data.copies import count_known, fingerprints
from revealgym.errors import RevealError, warn
from revealgym.kinds.traces import Traces

SAMPLE, LEAST = 512, 20  # examples
NEAR_CHANCE = 0.6  # the mean area under each class's ROC curve
# What a model must reach once its classes are renumbered. An untrained one finds a good numbering
# by luck more easily among many classes than among two.
GOOD_WITH_TWO, GOOD = 0.7, 0.85
LEAST_SPREAD = 0.3  # of its log-probabilities; an untrained network's hardly move
ONLY_FASHION = (
    "It knows only FashionMNIST: for other data, train one with `revealgym train-classifier`"
)

# For each data set, the classifiers that have passed on it, by split.
_passed: weakref.WeakKeyDictionary[Dataset, set[tuple[str, str]]] = weakref.WeakKeyDictionary()


def check_suitability(classifier: Source, data: Dataset, split: str) -> None:
    """Refuse a leak or classes in another order, and warn once of a weak classifier."""
    identity = classifier.identity
    is_packaged = isinstance(data, fashion.FashionMNIST) and not data.has_other_test
    if is_packaged and identity.fit_sha256 == fashion.FIT_SHA256:
        return  # the shipped classifiers on their own data
    if classifier.is_blind or (classifier.is_exact and identity.dataset in ("", data.name)):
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


def is_near_chance(probabilities: np.ndarray, labels: np.ndarray) -> bool:
    """By its ranking, so that neither a rare class nor a cautious model counts against it."""
    return _mean_auc(probabilities, labels) < NEAR_CHANCE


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
    sample = _balanced_sample(labels)
    labels = labels[sample]
    probabilities = classifier.trace(examples[sample], np.array([data.kind.size]))[:, 0]
    score = (
        f"the classifier {classifier.identity.name} has an AUC of "
        f"{_mean_auc(probabilities, labels):.2f} on {len(labels)} whole {split} examples of "
        f"{data.name}"
    )
    is_shipped = classifier.identity.fit_sha256 == fashion.FIT_SHA256
    if swap := _misnumbered(probabilities, labels):
        raise RevealError(
            f"{score}, and a far higher one with the classes numbered otherwise: it answers "
            f"{data.classes[swap[0]]!r} for {data.classes[swap[1]]!r}. Give the labels as numbers "
            "in the classifier's order, or the names in that order as classes="
            + f". {ONLY_FASHION}"
            * is_shipped
        )
    if is_near_chance(probabilities, labels):
        advice = ONLY_FASHION if is_shipped else "Check its labels, its classes and its input scale"
        warn(f"{score}, which is near chance. {advice}")
    if isinstance(data.kind, Traces) and not is_near_chance(examples[sample, 0], labels):
        warn(
            "the first row of each trace counts as the prediction before any input, and costs "
            "nothing, yet it tells the classes apart. If it is a step, put the prior before it"
        )


def _balanced_sample(labels: np.ndarray) -> np.ndarray:
    """As many examples of a rare class as of a common one, where it has them."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    classes = np.unique(labels)
    each = max(SAMPLE // len(classes), 4)
    return np.concatenate([shuffled[labels[shuffled] == label][:each] for label in classes])


def _aucs(scores: np.ndarray, members: np.ndarray) -> np.ndarray:
    """How well each column of `scores` ranks each column of `members` above the rest."""
    from scipy.stats import rankdata  # slow to import

    sizes = members.sum(0)
    excess = (rankdata(scores, axis=0) - (len(scores) + 1) / 2).T @ members
    return 0.5 + excess / np.maximum(sizes * (len(scores) - sizes), 1)


def _mean_auc(probabilities: np.ndarray, labels: np.ndarray) -> float:
    present = np.unique(labels)
    return float(_aucs(probabilities[:, present], labels[:, None] == present).diagonal().mean())


def _misnumbered(probabilities: np.ndarray, labels: np.ndarray) -> tuple[int, int] | None:
    """An output and the label that it stands for, if it ranks the two the wrong way round."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    present = np.unique(labels)
    aucs = _aucs(probabilities[:, present], labels[:, None] == present)
    rows, outputs = linear_sum_assignment(aucs.T, maximize=True)
    if aucs[outputs, rows].mean() < (GOOD if len(present) > 2 else GOOD_WITH_TWO):
        return None
    for label, output in zip(present, present[outputs], strict=True):
        pair = np.isin(labels, (label, output))
        is_label = labels[pair, None] == label
        log_odds = np.diff(np.log(probabilities[pair][:, [output, label]] + 1e-30))
        variance = (pair.sum() + 1) / (12 * is_label.sum() * max((~is_label).sum(), 1))  # by chance
        if log_odds.std() > LEAST_SPREAD and _aucs(log_odds, is_label) < 0.5 - 3 * variance**0.5:
            return output, label
    return None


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
    count = count_known(fingerprints(examples), identity.fitted(), data.kind.may_repeat(examples))
    if count:
        raise RevealError(
            f"the classifier {identity.name} was fitted on {count:,} of the {len(examples):,} "
            f"{split} examples of {data.name}, which would flatter every score there: train it "
            "again on this data set, or leave those examples out"
        )
