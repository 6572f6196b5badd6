"""Where each of many episodes stands."""

import numpy as np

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
