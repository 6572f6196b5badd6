"""Each metric of a curve as one value for each example, whose mean is that metric.

An example's value is the metric plus its influence on it, as in DeLong's test. So the intervals of
a mean serve every metric, with their pairing, their groups and their seeds.
"""

from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from revealgym.data.copies import fingerprints
from revealgym.game import Game
from revealgym.policies.playing import Result

TITLES = {"accuracy": "accuracy", "auroc": "AUROC", "f1": "macro F1", "mean_reward": "reward"}
BY_CLASS = ("auroc", "f1")  # which are means over the classes


def with_exact_ties(result: Result, game: Game) -> Result:
    """Examples that showed the same tie, though a batch rounds each of its rows in its own way."""
    if result.taken is None or result.probabilities is None:
        return result
    is_taken = result.taken > 0
    shown = is_taken[:, game.rules.units.of_cell]
    seen = game.split_classifier.kind.blank(game.inputs[result.indices], shown)
    views = np.c_[fingerprints(seen), fingerprints(is_taken)]
    _, firsts, same = np.unique(views, return_index=True, return_inverse=True, axis=0)
    return replace(result, probabilities=result.probabilities[firsts[same.ravel()]])


def by_example(result: Result, game: Game) -> dict[str, np.ndarray]:
    scores = with_exact_ties(result, game).probabilities
    if game.classifier.is_blind:  # the answers are all that there is to rank
        scores = np.equal.outer(result.predictions, np.arange(game.rules.classes))
    assert scores is not None
    return {
        "accuracy": result.correct.astype(float),
        "auroc": auroc(scores, result.labels),
        "f1": macro_f1(result.predictions, result.labels),
        "mean_reward": result.rewards,
    }


def auroc(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each class against the rest, averaged over the classes that occur. It needs two."""
    classes = np.unique(labels)
    values = np.zeros(len(labels))
    for label in classes:
        scores = probabilities[:, label]
        is_in = labels == label
        ranks = rankdata(scores)
        # For each example, the share of the other side that ranks below it.
        of_members = (ranks[is_in] - rankdata(scores[is_in])) / (~is_in).sum()
        of_others = (ranks[~is_in] - rankdata(scores[~is_in])) / is_in.sum()
        area = of_members.mean()
        values[is_in] += area + (of_members - area) / is_in.mean()
        values[~is_in] += area + (1 - of_others - area) / (~is_in).mean()
    return values / len(classes)


def macro_f1(answers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Averaged over the classes that occur or are answered, as scikit-learn does."""
    classes = np.union1d(answers, labels)
    values = np.zeros(len(labels))
    for label in classes:
        hits = 2.0 * ((answers == label) & (labels == label))
        mentions = (answers == label).astype(float) + (labels == label)
        score = hits.mean() / mentions.mean()
        values += score + (hits - score * mentions) / mentions.mean()
    return values / len(classes)


def stakes_of(labels: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    """About what the mistakes in one independent group can take from its value.

    Each class weighs the same in the AUROC and in F1, so the few groups that hold the rarest count
    many times.
    """
    pairs = np.unique(np.c_[labels, groups], axis=0)
    holding = np.unique(pairs[:, 0], return_counts=True)[1]
    weight = float(len(np.unique(groups)) / len(holding) / holding.min())
    return {"accuracy": 1.0, "auroc": max(weight / 2, 1), "f1": max(weight, 1)}
