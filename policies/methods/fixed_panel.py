"""Buy the same units for every example, as a clinic's standard panel of tests does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from revealgym._support.formats import Json
from revealgym._support.progress import progress_bar
from revealgym.actions import COMMIT, FIRST_PATCH
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.observations import free_units_of
from revealgym.policies.base import Method, Savable
from revealgym.policies.interfaces import Interface
from revealgym.policies.methods.calls import (
    NO_UNIT,
    allowance,
    picking_classifier,
    shortlist,
    with_each_unit,
)
from revealgym.spec import GameSpec

PATIENCE = 4  # additions that gain nothing, before the search ends
LARGEST, MOST_ROWS = 30, 5000  # units that cost something; examples
QUICK_READS, SLOW_READS = 8_000_000, 300_000  # of the classifier, that a search may take
FEWEST_ROWS = 8


@dataclass(eq=False)
class FixedPanel(Savable):
    """Reveal the same units for every example, and commit.

    Args:
        units: The positions of those units, in the order of buying.
    """

    units: Sequence[int]
    kind = "fixed-panel"
    memoryless = True

    def __post_init__(self) -> None:
        self.units = [check_integer("a unit", unit, 0) for unit in self.units]

    def act(self, observations: np.ndarray) -> np.ndarray:
        wanted = free_units_of(observations, self.rules)[:, self.units]
        actions = np.append(FIRST_PATCH + np.array(self.units, np.int64), COMMIT)
        return actions[np.c_[wanted, np.ones(len(wanted), bool)].argmax(1)]

    def check(self, game: GameSpec, given: Interface | None = None) -> None:
        super().check(game)
        if max(self.units, default=-1) >= game.rules.picks:
            raise RevealError(f"the panel has the unit {max(self.units)}, which the game lacks")

    def state(self) -> tuple[Json, dict[str, np.ndarray]]:
        return {"units": list(self.units)}, {}


def fit_fixed_panel(
    game: Game, limit: int | None = None, *, max_calls: int | None = None
) -> FixedPanel:
    """Forward selection: add the unit that raises the mean reward most, and keep the best panel.

    Args:
        game: A game of columns or patches, on the split to fit on.
        limit: Use only this many examples.
        max_calls: Caps the examples that the classifier reads. By default, large examples
            get fewer.

    Returns:
        A policy that buys that panel for every example.
    """
    classifier = picking_classifier(game)
    rules = game.rules
    prices = rules.units.prices
    panel = np.flatnonzero(prices == 0).tolist()
    additions = min(LARGEST, rules.picks - len(panel))
    per_row = 1 + additions * rules.picks
    wanted = min(game.count(limit), MOST_ROWS) * per_row
    usual = QUICK_READS if classifier.is_quick else SLOW_READS
    calls = allowance(game, min(wanted, usual), max_calls)
    rows = game.sample(max(calls // per_row, min(FEWEST_ROWS, calls // (rules.picks + 1)), 1))
    additions = min(additions, (calls // len(rows) - 1) // rules.picks)

    def rewards_of(units: list[int], rows: np.ndarray) -> np.ndarray:
        """With each unit added: the mean reward, and a guide that mixes in the expected reward."""
        found = []
        for unit, each in zip(units, with_each_unit(game, rows, panel, units), strict=True):
            paid = prices[panel].sum() + (0 if unit == NO_UNIT else prices[unit])
            reward = np.mean(rules.pay(game.labels[rows], rules.answer(each, paid), paid))
            found.append((reward, (reward + rules.expected_reward(each, paid).mean()) / 2))
        return np.transpose(found)

    def guides_of(units: list[int], rows: np.ndarray) -> np.ndarray:
        return rewards_of(units, rows)[1]

    best_size = len(panel)
    best_reward = rewards_of([NO_UNIT], rows)[0, 0]
    for _ in progress_bar("fixed panel", range(additions)):
        is_affordable = ~rules.is_late(prices[panel].sum() + prices)
        options = [unit for unit in np.flatnonzero(is_affordable).tolist() if unit not in panel]
        if not options or len(panel) - best_size >= PATIENCE:
            break
        options = shortlist(options, rows, partial(guides_of, options))
        rewards, guides = rewards_of(options, rows)
        panel.append(options[guides.argmax()])
        if rewards[guides.argmax()] > best_reward:
            best_size = len(panel)
            best_reward = rewards[guides.argmax()]
    policy = FixedPanel(panel[:best_size])
    policy.trained_on = game.provenance
    return policy


METHODS = [
    Method(
        "fixed-panel",
        "buys the same columns for every row, chosen by forward selection",
        FixedPanel,
        fit_fixed_panel,
        picks=True,
        by_default=lambda game: False,
    )
]
