"""Take the patches in one order for all images: a random one, or the best that a search finds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from revealgym._support.formats import Json
from revealgym._support.progress import progress_bar
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.orders import check_permutation, make_order
from revealgym.policies.base import Method
from revealgym.policies.methods.looking import Looker, check_patches

SEARCHED = 20  # places of the order; hardly an episode lasts longer
QUICK_READS, SLOW_READS = 8_000_000, 300_000  # of the classifier, that a search may take
SETTLED = 0.9  # an image with this top probability has no say in the later places


@dataclass(eq=False)
class FixedOrder(Looker):
    """Reveal the patches in `order`, and commit as `ConfidenceThreshold(threshold, slope)` does."""

    order: Sequence[int] | np.ndarray
    trained_on: Json | None = None
    kind = "fixed-order"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.order = check_permutation("order", list(self.order), len(self.order))
        self._places = self.order.argsort()

    def appeal(self, observations: np.ndarray) -> np.ndarray:
        return -self._places

    def check(self, game: Game) -> None:
        super().check(game)
        if len(self.order) != game.rules.patches:
            raise RevealError(
                f"the order has {len(self.order)} patches, and the game has {game.rules.patches}"
            )


def fit_random_order(game: Game, limit: int | None = None) -> FixedOrder:
    """The seeded permutation of order="random", with its best threshold."""
    check_patches(game)
    raster = replace(game.rules.order, sequence=None)
    return FixedOrder(make_order("random", raster).units).with_best_stop(game, limit)


def fit_best_order(game: Game, limit: int | None = None) -> FixedOrder:
    """Forward selection: each place goes to the patch that lowers the log loss most."""
    check_patches(game)
    rules, left = game.rules, list(range(game.rules.patches))
    places = min(SEARCHED, rules.patches)
    reads = QUICK_READS if game.classifier.is_quick else SLOW_READS
    rows = np.arange(min(game.count(limit), max(reads // (places * rules.patches), 50)))
    order: list[int] = []
    for _ in progress_bar("best order", range(places)):
        images, at_label = game.images[rows], (np.arange(len(rows)), game.labels[rows])
        losses, tops = {}, {}
        for patch in left:
            visible = np.isin(rules.order.unit_of, [*order, patch])
            visible = np.broadcast_to(visible, (len(rows), *visible.shape))
            probabilities = game.classifier.classify(images, visible)
            losses[patch] = -np.log(probabilities[at_label] + 1e-6).mean()
            tops[patch] = probabilities.max(1)
        left.sort(key=losses.__getitem__)
        order.append(left.pop(0))
        if (unsettled := tops[order[-1]] < SETTLED).any():
            rows = rows[unsettled]
    return FixedOrder(order + left, game.signature).with_best_stop(game, limit)


METHODS = [
    Method("random-order", FixedOrder, fit_random_order, needs_patches=True),
    Method("best-order", FixedOrder, fit_best_order, needs_patches=True, ships=True),
]
