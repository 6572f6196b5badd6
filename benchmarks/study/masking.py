"""Question 3: what training with masks gains."""

from collections.abc import Sequence

from revealgym.benchmarks.study.fill import best_pixel_count
from revealgym.benchmarks.study.records import (
    MaskingGain,
)
from revealgym.benchmarks.study.rows import row_predictions, study_rows
from revealgym.game import Game

FAINT = 8  # of 255


def study_masking(games: Sequence[Game], limit: int | None = None) -> list[MaskingGain]:
    """Compare classifiers by their accuracy and reward against the number of visible rows.

    Args:
        games: One game for each classifier.
        limit: Use only this many images of each split.

    Returns:
        For each game, what study.json holds under `masking`.
    """
    return [
        {
            **study_rows(game, limit),
            "best_pixel_count": best_pixel_count(game, limit),
            "accuracy_without_faint_pixels": _accuracy_without_faint_pixels(game, limit),
        }
        for game in games
    ]


def _accuracy_without_faint_pixels(game: Game, limit: int | None) -> list[float]:
    cleaned = game.on("test").transformed(lambda images: images * (images >= FAINT))
    labels = cleaned.labels[cleaned.sample(limit)]
    return (row_predictions(cleaned, limit) == labels[:, None]).mean(0).tolist()
