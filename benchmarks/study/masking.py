"""Question 3: what training with masks gains."""

from collections.abc import Sequence
from typing import Any

from revealgym.benchmarks.study.fill import best_pixel_count
from revealgym.benchmarks.study.rows import study_rows
from revealgym.game import Game


def study_masking(games: Sequence[Game], limit: int | None = None) -> list[dict[str, Any]]:
    """For each game's classifier: its curves by rows, and its best fixed number of pixels."""
    return [
        study_rows(game, limit) | {"best_pixel_count": best_pixel_count(game, limit)}
        for game in games
    ]
