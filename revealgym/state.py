"""Where each of many episodes stands: what shows, what was paid, and which actions are legal."""

import numpy as np

from revealgym.actions import FIRST_PATCH
from revealgym.observations import with_unit_mask
from revealgym.rewards import Numbers
from revealgym.rules import Rules

Slots = np.ndarray | slice
ALL = slice(None)


class State:
    """One episode in each of `count` slots, as arrays. Here the units appear in their order."""

    def __init__(self, rules: Rules, count: int) -> None:
        self.rules = rules
        self.count = count
        self.index = np.full(count, -1)  # of the example in its split
        self.step = np.zeros(count, np.int64)  # how many units show
        self.seen = np.zeros(count, rules.untimed.dtype)  # their price
        self.ended = np.zeros(count, bool)
        self.taken = np.zeros((count, rules.picks), np.int32)  # the step that picked each, or 0
        self.latest = np.zeros(count, np.int64)  # the unit that the last step picked

    @staticmethod
    def of(rules: Rules, count: int) -> "State":
        return (PickingState if rules.picks else State)(rules, count)

    def start(self, slots: Slots, indices: np.ndarray) -> None:
        self.index[slots] = indices
        self.ended[slots] = False
        self.step[slots] = self.seen[slots] = 0

    def chosen(self, slots: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The unit that each action would reveal."""
        return self.rules.units.order[self.step[slots]]

    def reveal(self, moving: np.ndarray, actions: np.ndarray) -> None:
        """Show one more unit in the slots where `moving` is true."""
        self.step += moving
        self.seen = self.rules.revealed.take(self.step)

    def latest_units(self, slots: np.ndarray) -> np.ndarray:
        """The unit that the last step revealed."""
        return self.rules.units.order[self.step[slots] - 1]

    def out_of_time(self) -> np.ndarray:
        return self.step == self.rules.last_step

    def shown(self, slots: Slots) -> np.ndarray:
        """Which cells show, (slots, *cells)."""
        units = self.rules.units
        return np.greater.outer(units.counts[self.step[slots]], units.rank)

    def with_unit_mask(self, observations: np.ndarray, slots: Slots) -> np.ndarray:
        """The observations with the mask of hidden units, where the agent picks."""
        return observations

    def legal(self, slots: Slots) -> np.ndarray:
        return action_mask(self.rules, self.taken[slots] == 0)

    def info(self, slots: Slots) -> dict[str, np.ndarray]:
        """What this state adds to `info`."""
        return {}


class PickingState(State):
    """The state of a game in which the agent may pick the next unit."""

    def __init__(self, rules: Rules, count: int) -> None:
        super().__init__(rules, count)
        self._is_in_order = bool((np.diff(rules.units.order) == 1).all())

    def start(self, slots: Slots, indices: np.ndarray) -> None:
        super().start(slots, indices)
        self.taken[slots] = 0

    def chosen(self, slots: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """An action for a unit that is masked is a wait."""
        units = actions.astype(np.int64) - FIRST_PATCH
        order = self.rules.units.order
        if self.rules.has_budget:
            free = self.rules.can_pick(self.taken[slots] == 0)
            is_free = (units >= 0) & free[np.arange(len(units)), units.clip(0)]
            return np.where(is_free, units, free.argmax(1))
        waits = (
            (units < 0) | (self.taken.take(slots * len(order) + units, mode="wrap") > 0)
        ).nonzero()[0]
        taken = self.taken.take(slots[waits], 0)
        units[waits] = order[(taken if self._is_in_order else taken[:, order]).argmin(1)]
        return units

    def reveal(self, moving: np.ndarray, actions: np.ndarray) -> None:
        slots = moving.nonzero()[0]
        self.latest[slots] = units = self.chosen(slots, actions[slots])
        self.step += moving
        self.taken.ravel()[slots * self.rules.picks + units] = self.step[slots]
        self.seen[slots] += self.rules.units.prices[units]

    def latest_units(self, slots: np.ndarray) -> np.ndarray:
        return self.latest[slots]

    def out_of_time(self) -> np.ndarray:
        return out_of_time(self.rules, self.taken, self.step, self.seen)

    def shown(self, slots: Slots) -> np.ndarray:
        return (self.taken[slots] > 0)[:, self.rules.units.of_cell]

    def with_unit_mask(self, observations: np.ndarray, slots: Slots) -> np.ndarray:
        return with_unit_mask(observations, self.taken[slots] == 0)

    def info(self, slots: Slots) -> dict[str, np.ndarray]:
        return {"action_mask": self.legal(slots)}


def out_of_time(rules: Rules, taken: np.ndarray, step: Numbers, seen: Numbers) -> Numbers:
    """Whether no unit is left to pick or, without a budget, some hidden one is too expensive."""
    if rules.has_budget:
        return ~rules.can_pick(taken == 0).any(-1)
    if rules.deadline is None:
        return step == rules.picks
    return (step == rules.picks) | rules.is_late(seen + (rules.units.prices * (taken == 0)).max(-1))


def action_mask(rules: Rules, hidden: np.ndarray) -> np.ndarray:
    """int8 (..., actions): 0 for the units that cannot be picked, and 1 for every other action."""
    mask = np.ones((*hidden.shape[:-1], rules.actions), np.int8)
    mask[..., FIRST_PATCH : rules.first_answer] = rules.can_pick(hidden).view(np.int8)
    return mask


def path_of(taken: np.ndarray) -> list[int]:
    """The units of one episode, in the order in which it took them."""
    return taken.argsort(kind="stable")[np.count_nonzero(taken == 0) :].tolist()
