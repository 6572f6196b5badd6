"""Question 1: how accuracy grows with the rows that are visible."""

import numpy as np

from revealgym.benchmarks.scoring import statistics
from revealgym.benchmarks.study.records import (
    Rows,
)
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.observations import TOP
from revealgym.policies.methods.fixed_k import sweep_fixed_k
from revealgym.policies.offline import endings

HELD_OUT = ("train", "val")  # no classifier was fitted on these, so they may choose


def by_rows(game: Game, split: str) -> Game:
    if game.rules.picks or not game.rules.units.in_own_order or game.rules.deadline is not None:
        raise RevealError(
            "the study reveals whole images from the top: leave out order and deadline"
        )
    return game.on(split, pixels_per_step=game.kind.board[1])


def row_predictions(game: Game, limit: int | None = None) -> np.ndarray:
    """The classifier's answer on each image of a split, with k = 0 to H rows visible.

    Args:
        game: It gives the classifier, the images and the split.
        limit: Use only this many images.

    Returns:
        The classes, (images, H + 1).
    """
    chunks = endings(by_rows(game, game.split), limit)
    return np.concatenate([chunk.answers for chunk in chunks], dtype=np.int64)


def study_rows(game: Game, limit: int | None = None) -> Rows:
    """Measure a classifier on the test images, for each number of visible rows.

    Args:
        game: It gives the classifier and the images.
        limit: Use only this many images of each split.

    Returns:
        The accuracy, the reward, the calibration error and the shares of the predicted classes, as
        study.json holds them under `rows`.
    """
    test = by_rows(game, "test")
    predictions = row_predictions(test, limit)
    classes = game.rules.classes
    labels = test.labels[test.sample(limit)]
    correct = predictions == labels[:, None]
    confidence = np.concatenate([traces[..., TOP].copy() for traces, _ in test.chunks(limit)])
    return {
        "classifier": game.classifier.identity.name,
        "fill": game.classifier.fill,
        "accuracy": correct.mean(0).tolist(),
        "reward": sweep_fixed_k(test, limit).reward.tolist(),
        "accuracy_by_class": [statistics.mean_by_class(c, labels, classes) for c in correct.T],
        "predicted_share": [
            (np.bincount(column, minlength=classes) / len(labels)).tolist()
            for column in predictions.T
        ],
        "calibration_error": [
            statistics.calibration_error(statistics.reliability_totals(*columns))
            for columns in zip(confidence.T, correct.T, strict=True)
        ],
    }
