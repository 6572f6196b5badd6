"""Question 2: the best fill value m and the best number of rows k."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import cast

import numpy as np

from revealgym._support.progress import progress_bar
from revealgym.benchmarks.study import figures
from revealgym.benchmarks.study.fixed_stops import best_pixel_count
from revealgym.benchmarks.study.parts import Part
from revealgym.benchmarks.study.records import Choice, Fill, Rows
from revealgym.benchmarks.study.rows import HELD_OUT, by_rows, study_rows
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies.offline import endings

FILLS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.4, 0.5, 0.6, 0.8, 1.0)


def study_fill(
    game: Game,
    limit: int | None = None,
    *,
    fills: Sequence[float] = FILLS,
    priors: Mapping[str, Sequence[float]] | None = None,
) -> Part:
    """Choose the fill and the number of rows on the held-out images, and score that choice on test.

    Args:
        game: It gives the classifier and the images. A game of rows is never played by pixels.
        limit: Use only this many images of each split.
        fills: The grey levels to try, from 0 to 1. The data's mean is always added.
        priors: Named lists with one weight for each class. The best pair is chosen again under
            each.

    Returns:
        What study.json holds under `fill`. Its `plot()` draws it.
    """
    weights = {name: checked_priors(given, game) for name, given in (priors or {}).items()}
    mean = round(float(game.dataset.split("train")[0].mean()) / 255, 3)
    fills = sorted({*fills, mean})
    games = [game.on("test", fill=fill) for fill in fills]
    totals = np.stack([_totals(each, HELD_OUT, limit) for each in progress_bar("fills", games)])
    counts = _class_counts(game, HELD_OUT, limit)

    @cache
    def on_test_at(m: int) -> np.ndarray:
        return _totals(games[m], ["test"], limit)

    def choose(prior: np.ndarray | None) -> Choice:
        held_out = totals @ _weight_of_an_image(counts, prior)
        m, k = np.unravel_index(held_out.argmax(), held_out.shape)
        test_counts = _class_counts(game, ["test"], limit)
        on_test = on_test_at(int(m))[k]
        return {
            "fill": fills[m],
            "rows": int(k),
            "held_out_reward": float(held_out[m, k]),
            "test_reward": float(on_test @ _weight_of_an_image(test_counts, prior)),
            "test_reward_by_class": (on_test / np.maximum(test_counts, 1)).tolist(),
        }

    best = choose(None)
    chosen = games[fills.index(best["fill"])]
    found: Fill = {
        "classifier": game.classifier.identity.name,
        "fills": fills,
        "mean": mean,
        "held_out_reward": (totals.sum(2) / counts.sum()).round(2).tolist(),
        "best": best,
        "best_pixel_count": best_pixel_count(chosen, limit),
        "at_best_fill": cast(Rows, study_rows(chosen, limit)),
        "priors": {name: choose(w) | {"weights": w.tolist()} for name, w in weights.items()},
    }
    return Part(found, partial(figures.fill_map, fill=found))


def checked_priors(given: Sequence[float], game: Game) -> np.ndarray:
    weights = np.array(given, float)
    if (
        weights.shape != (game.rules.classes,)
        or not 0 < weights.sum() < np.inf
        or weights.min() < 0
    ):
        raise RevealError(
            f"priors must be {game.rules.classes} weights, one for each class, none negative and "
            f"not all 0, not {list(given)}"
        )
    return weights / weights.sum()


def _totals(game: Game, splits: Sequence[str], limit: int | None) -> np.ndarray:
    """The summed reward of each class at each k, (H + 1, classes)."""
    totals = np.zeros((game.rules.classes, game.kind.board[0] + 1))
    for split in splits:
        for chunk in endings(by_rows(game, split), limit):
            np.add.at(totals, chunk.labels, chunk.payoffs())
    return totals.T


def _class_counts(game: Game, splits: Sequence[str], limit: int | None) -> np.ndarray:
    games = [game.on(split) for split in splits]
    labels = np.concatenate([each.labels[each.sample(limit)] for each in games])
    return np.bincount(labels, minlength=game.rules.classes)


def _weight_of_an_image(counts: np.ndarray, prior: np.ndarray | None) -> np.ndarray:
    """By class. Without a prior, every image counts the same."""
    shares = counts / counts.sum() if prior is None else prior
    return shares / np.maximum(counts, 1)
