"""Question 3: what training with masks gains."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from revealgym._support.files import sha256
from revealgym.benchmarks.study import figures
from revealgym.benchmarks.study.fixed_stops import best_pixel_count, gain_of, stopping_at
from revealgym.benchmarks.study.parts import Parts
from revealgym.benchmarks.study.rows import changed, row_predictions, study_rows
from revealgym.classifiers.base import Source
from revealgym.classifiers.images.frozen import Frozen
from revealgym.data.shifts import from_test_alone
from revealgym.errors import RevealError
from revealgym.game import Game

FAINT = 8  # of 255
MASKS = {
    "row-suffix": "the last rows",
    "pixel-suffix": "the last pixels",
    "row-band": "a band of rows",
    "block": "a block",
}


def study_masking(games: Sequence[Game], limit: int | None = None) -> Parts:
    """Compare classifiers by their accuracy and reward against the number of visible rows.

    Args:
        games: One game for each classifier.
        limit: Use only this many images of each split.

    Returns:
        For each game, what study.json holds under `masking`. The list's `plot()` draws them all.
    """
    games = on_common_images(games)
    parts = with_gains([masking_part(game, limit) for game in games], games, limit)
    return Parts(parts, partial(figures.masking, curves=parts))


def on_common_images(games: Sequence[Game]) -> list[Game]:
    """Gains are paired by image. If one classifier saw all the training images, none gets them."""
    if any(game.dataset.is_from_test for game in games):
        games = [Game(replace(g.config, dataset=from_test_alone(g.dataset))) for g in games]
    if len({sha256(game.dataset.split("test")[1]) for game in games}) > 1:
        raise RevealError("the study compares classifiers on the same images: use one data set")
    return list(games)


def masking_part(game: Game, limit: int | None) -> dict[str, Any]:
    cleaned = changed(game.on("test"), limit, lambda images: images * (images >= FAINT))
    is_right = row_predictions(cleaned) == cleaned.labels[:, None]
    return study_rows(game, limit) | {
        "training": _training_of(game.classifier),
        "best_pixel_count": best_pixel_count(game, limit),
        "accuracy_without_faint_pixels": is_right.mean(0).tolist(),
    }


def with_gains(parts: list[Any], games: Sequence[Game], limit: int | None) -> list[Any]:
    """Each part after the first, with what its best fixed stop gains over the first's."""
    baseline, *others = (
        stopping_at(part["best_pixel_count"]["pixels"], game, limit)
        for part, game in zip(parts, games, strict=True)
    )
    gains = [{"gain": gain_of(result, baseline)} for result in others]
    return [part | gain for part, gain in zip(parts, [{}, *gains], strict=True)]


def _training_of(classifier: Source) -> str:
    if not isinstance(classifier, Frozen):
        return "is a network of your own"
    config = classifier.saved.config
    masking = config.recipe.get("masking", {})
    if config.architecture != "plain":
        return f"is a {config.architecture} network, which never reads a hidden pixel"
    if not masking.get("probability"):
        return "is the plain CNN, trained on whole images"
    least, most = masking["size"]
    return (
        f"is the plain CNN, trained again with masks: in {masking['probability']:.0%} of the "
        f"images it hid {MASKS[masking['kind']]}, from {least:.0%} to {most:.0%} of the image"
    )
