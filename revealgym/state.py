"""Where each of many episodes stands."""

import numpy as np

from revealgym.actions import FIRST_PATCH
from revealgym.rewards import Numbers
from revealgym.rules import Rules

Slots = np.ndarray | slice
ALL = slice(None)


class State:
    """One episode in each of `count` slots, as arrays."""

    def __init__(self, rules: Rules, count: int) -> None:
        self.rules, self.count = rules, count
        self.index = np.full(count, -1)  # of the example in its split
        self.step = np.zeros(count, np.int64)  # how often something was revealed
        self.seen = np.zeros(count, np.int64)  # pixels that show
        self.ended = np.zeros(count, bool)
        self.taken = np.zeros((count, rules.patches), np.int32)  # the step that showed each patch
        self.latest = np.zeros(count, np.int64)  # the patch that the last step showed

    def start(self, slots: Slots, indices: np.ndarray) -> None:
        self.index[slots], self.ended[slots] = indices, False
        self.step[slots] = self.seen[slots] = 0

    def reveal(self, moving: np.ndarray, actions: np.ndarray) -> None:
        """Show the next unit in the slots where `moving` is true."""
        self.step += moving
        self.seen = self.rules.revealed.take(self.step)

    def out_of_time(self) -> np.ndarray:
        return self.step == self.rules.last_step

    def visible(self, slots: Slots) -> np.ndarray:
        """Which pixels show, (slots, height, width)."""
        return self.rules.order.visible(self.seen[slots])


class PatchState(State):
    """The state of a game in which the agent chooses. `taken` is 0 for a masked patch."""

    def start(self, slots: Slots, indices: np.ndarray) -> None:
        super().start(slots, indices)
        self.taken[slots] = 0

    def reveal(self, moving: np.ndarray, actions: np.ndarray) -> None:
        slots = moving.nonzero()[0]
        self.latest[slots] = patches = self.chosen(slots, actions[slots])
        self.step += moving
        self.taken[slots, patches] = self.step[slots]
        self.seen[slots] += self.rules.order.sizes[patches]

    def chosen(self, slots: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The patch that each action reveals. One for a patch that shows already is a wait."""
        patches, units = actions.astype(np.int64) - FIRST_PATCH, self.rules.order.units
        waits = (patches < 0) | (self.taken[slots, patches.clip(0)] > 0)
        patches[waits] = units[self.taken[slots[waits]][:, units].argmin(1)]
        return patches

    def out_of_time(self) -> np.ndarray:
        return out_of_time(self.rules, self.taken, self.step, self.seen)

    def visible(self, slots: Slots) -> np.ndarray:
        return (self.taken[slots] > 0)[:, self.rules.order.unit_of]


def out_of_time(rules: Rules, taken: np.ndarray, step: Numbers, seen: Numbers) -> Numbers:
    """Whether every patch shows, or some masked patch would pass the deadline."""
    if rules.deadline is None:
        return step == rules.patches
    largest = (rules.order.sizes * (taken == 0)).max(-1)
    return (largest == 0) | (seen + largest > rules.deadline)


def action_mask(taken: np.ndarray) -> np.ndarray:
    """int8 (..., actions): 0 for the patches that show already, and 1 for every other action."""
    mask = np.ones((*taken.shape[:-1], FIRST_PATCH + taken.shape[-1]), np.int8)
    mask[..., FIRST_PATCH:] = taken == 0
    return mask


def path_of(taken: np.ndarray) -> list[int]:
    """The patches of one episode, in the order in which it took them."""
    return taken.argsort(kind="stable")[np.count_nonzero(taken == 0) :].tolist()
