"""Beliefs from a classifier that runs at each step, for when no table can be made beforehand."""

import numpy as np

from revealgym.classifiers.base import Reader
from revealgym.observations import FEATURES, Leaders, observe_after
from revealgym.rules import Rules
from revealgym.state import Slots, State


class LiveBeliefs:
    """The latest observation of each slot. `reader` reads `examples[state.index]`."""

    def __init__(self, reader: Reader, examples: np.ndarray, rules: Rules, count: int) -> None:
        self._reader, self._examples, self._rules = reader, examples, rules
        self._observations = np.zeros((count, rules.classes + FEATURES), np.float32)
        self._leaders = Leaders(np.zeros(count, np.int16), np.zeros(count, np.float32))

    def start(self, state: State, slots: np.ndarray) -> None:
        if len(slots):
            self._reader.start(slots)
            self._note(state, slots, np.tile(self._reader.prior, (len(slots), 1)), None)

    def update(self, state: State, moved: np.ndarray) -> None:
        if len(slots := moved.nonzero()[0]):
            past = Leaders(self._leaders.label[slots], self._leaders.since[slots])
            self._note(state, slots, self._reader.read(self._examples, state, slots), past)

    def observe(self, state: State, slots: Slots) -> np.ndarray:
        return self._observations[slots].copy()

    def top(self, state: State, slots: Slots) -> np.ndarray:
        return self._leaders.label[slots]

    def _note(
        self, state: State, slots: np.ndarray, probabilities: np.ndarray, past: Leaders | None
    ) -> None:
        seen = state.seen[slots, None]
        observations, now = observe_after(past, probabilities[:, None], seen, self._rules)
        self._observations[slots] = observations[:, 0]
        self._leaders.label[slots], self._leaders.since[slots] = now.label, now.since
