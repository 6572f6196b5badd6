"""Question 1: how accuracy grows with the rows that are visible."""

from dataclasses import replace
from functools import partial

import numpy as np

from revealgym.benchmarks.scoring import statistics
from revealgym.benchmarks.study import figures
from revealgym.benchmarks.study.parts import Part
from revealgym.benchmarks.study.records import Rows
from revealgym.data.shifts import Transform, with_transform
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


def by_steps(game: Game, split: str) -> Game:
    """Row by row in a game of rows, and else pixel by pixel."""
    return by_rows(game, split) if game.unit == "row" else game.on(split, pixels_per_step=1)


def changed(game: Game, limit: int | None, transform: Transform) -> Game:
    """The game on a changed copy of the examples that `limit` leaves, and of no others."""
    part = game.dataset.part(game.split).take(game.sample(limit))
    data = with_transform(game.dataset.with_parts({game.split: part}), game.split, transform)
    return Game(replace(game.config, dataset=data))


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


def study_rows(game: Game, limit: int | None = None) -> Part:
    """Measure a classifier on the test images, for each number of visible rows.

    Args:
        game: It gives the classifier and the images.
        limit: Use only this many images of each split.

    Returns:
        The accuracy, the reward, the calibration error and the shares of the predicted classes, as
        study.json holds them under `rows`. Its `plot()` draws them.
    """
    test = by_rows(game, "test")
    predictions = row_predictions(test, limit)
    classes = game.rules.classes
    labels = test.labels[test.sample(limit)]
    correct = predictions == labels[:, None]
    confidence = np.concatenate([traces[..., TOP].copy() for traces, _ in test.chunks(limit)])
    found: Rows = {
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
    return Part(found, partial(figures.rows, at_each_fill=[found], classes=game.dataset.classes))
