"""Take the units in one order for all examples: a random one, or the best that a search finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from revealgym._support.formats import Json
from revealgym._support.progress import progress_bar
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.kinds.orders import check_permutation, random_order
from revealgym.policies.base import Method
from revealgym.policies.interfaces import Interface
from revealgym.policies.methods.calls import (
    MANY_UNITS,
    NO_UNIT,
    picking_classifier,
    shared_calls,
    shortlist,
    with_each_unit,
)
from revealgym.policies.methods.looking import Looker, best_tuned, price_weighings, tuning_walks
from revealgym.spec import GameSpec

SEARCHED = 20  # places of the order; hardly an episode lasts longer
QUICK_READS, SLOW_READS = 8_000_000, 300_000  # of the classifier, that a search may take
FEWEST_ROWS = 50  # a smaller search takes fewer places
SETTLED = 0.9  # an example with this top probability has no say in the later places


@dataclass(eq=False)
class FixedOrder(Looker):
    """Reveal the units in one order for all examples, until certain enough.

    Args:
        order: A permutation of the units.
        trained_on: The signature of the game that it was fitted to, which another game is checked
            against.
        threshold: It commits once its certainty reaches `threshold - slope * fraction paid`.
        slope: How far that level falls over a whole example.
        knows_costs: Whether the certainty weighs what mistakes cost, and free units come first.
            Otherwise it is the top probability.
    """

    order: Sequence[int] | np.ndarray
    trained_on: Json | None = None
    kind = "fixed-order"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.order = check_permutation("order", list(self.order), len(self.order))
        self._places = self.order.argsort()

    def appeal(self, observations: np.ndarray) -> np.ndarray:
        return -self._places

    def check(self, game: GameSpec, given: Interface | None = None) -> None:
        super().check(game)
        if len(self.order) != game.rules.picks:
            raise RevealError(
                f"the order has {len(self.order)} units, and the game has {game.rules.picks}"
            )


def fit_random_order(
    game: Game, limit: int | None = None, *, seed: int | None = None, max_calls: int | None = None
) -> FixedOrder:
    """Draw one order of the units, and tune its threshold.

    Args:
        game: A game of patches or columns, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        seed: Seeds the order. Without it, the order is that of order="random".
        max_calls: Caps the examples that the classifier reads. By default, large examples
            get fewer.

    Returns:
        The tuned policy.
    """
    _, calls = shared_calls(game, limit, 0, max_calls)
    order = random_order(game.rules.picks)
    if seed is not None:
        order = np.random.RandomState(check_integer("seed", seed, 0, 2**32 - 1)).permutation(order)
    return FixedOrder(order).with_best_stop(game, limit, calls).tuned_for(game)


def fit_best_order(
    game: Game, limit: int | None = None, *, max_calls: int | None = None
) -> FixedOrder:
    """Search for one order of the units, and tune its threshold.

    Each place goes to the unit that lowers the log loss most for its price. Classes weigh in that
    loss by what a mistake on them costs. Under a budget, cheap units can crowd out a dear one that
    tells more, so a second search ignores the prices, and the order that earns more is kept.

    Args:
        game: A game of patches or columns, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        max_calls: Caps the examples that the classifier reads. By default, large examples
            get fewer.

    Returns:
        The fitted policy.
    """
    classifier = picking_classifier(game)
    rules = game.rules
    searches = price_weighings(rules)
    places = min(SEARCHED, int(np.count_nonzero(rules.units.prices)))
    options = (rules.picks + 2) * len(searches)
    usual = QUICK_READS if classifier.is_quick else SLOW_READS
    tried_on_all = min(rules.picks, MANY_UNITS) if classifier.is_quick else rules.picks
    count = min(game.count(limit), max(usual // (places * tried_on_all), FEWEST_ROWS))
    walks = tuning_walks(rules)
    reads, tuning = shared_calls(game, limit, count * places * options, max_calls, walks)
    places = int(np.clip(reads // (options * min(count, FEWEST_ROWS)), 1, places))
    rows = game.sample(max(min(count, reads // (places * options)), 1))
    orders = [FixedOrder(_search(game, rows, places, each), game.provenance) for each in searches]
    return best_tuned(orders, game, limit, tuning)


def _search(game: Game, rows: np.ndarray, places: int, weighs_prices: bool) -> list[int]:
    rules = game.rules
    prices = rules.units.prices
    order: list[int] = np.flatnonzero(prices == 0).tolist()
    left: list[int] = np.flatnonzero(prices).tolist()
    rare = 1 - rules.weighed(np.bincount(game.labels, minlength=rules.classes) / len(game)).max()
    settled = max(SETTLED, 1 - rare / 5)  # or else a common class would be settled from the start

    def merits(units: list[int], rows: np.ndarray) -> np.ndarray:
        gains = _gains(game, order, units, rows)
        return gains / prices[units] if weighs_prices else gains

    for _ in progress_bar("best order", range(places)):
        paid = prices[order].sum()
        affordable = [unit for unit in left if not rules.is_late(paid + prices[unit])]
        if not affordable:
            break
        tried = shortlist(affordable, rows, partial(merits, affordable))
        by_merit = (-merits(tried, rows)).argsort(kind="stable")
        best, *others = (tried[place] for place in by_merit)
        left = others + [unit for unit in left if unit not in tried]
        (probabilities,) = with_each_unit(game, rows, order, [best])
        order.append(best)
        unsettled = rules.weighed(probabilities).max(1) < settled
        if unsettled.any():
            rows = rows[unsettled]
    return order + left


def _gains(game: Game, order: list[int], units: list[int], rows: np.ndarray) -> np.ndarray:
    """How far each unit lowers the log loss."""
    rules = game.rules
    labels = game.labels[rows]
    stakes = None if rules.reward.answers_top else rules.stakes[labels]
    *after, before = (
        -np.average(
            np.log(rules.weighed(each)[np.arange(len(rows)), labels] + 1e-6), weights=stakes
        )
        for each in with_each_unit(game, rows, order, [*units, NO_UNIT])
    )
    return before - np.array(after, float)


METHODS = [
    Method(
        "random-order",
        "looks in one random order, which may be a lucky one, until a threshold",
        FixedOrder,
        fit_random_order,
        picks=True,
    ),
    Method(
        "best-order",
        "looks in the best single order that a search found, until a threshold",
        FixedOrder,
        fit_best_order,
        picks=True,
        ships=True,
    ),
]
