"""Predictions from a classifier that runs at each step, when no table can be made beforehand."""

from functools import cached_property

import numpy as np

from revealgym.classifiers.base import Reader
from revealgym.observations import FEATURES, Leaders, as_rows, observe_after
from revealgym.rules import Rules
from revealgym.state import Slots, State


class LivePredictions:
    """The latest observation of each slot. `reader` reads `examples[state.index]`."""

    def __init__(self, reader: Reader, examples: np.ndarray, rules: Rules, count: int) -> None:
        self._reader = reader
        self._examples = examples
        self._rules = rules
        self._observations = np.zeros((count, rules.classes + FEATURES), np.float32)
        self._leaders = Leaders(np.zeros(count, np.int16), np.zeros(count, np.float32))

    def start(self, state: State, slots: np.ndarray) -> None:
        if len(slots):
            self._reader.start(slots)
            first, leaders = self._first
            as_rows(self._observations)[slots] = as_rows(first[0])
            self._leaders.label[slots] = leaders.label
            self._leaders.since[slots] = 0

    def update(self, state: State, moved: np.ndarray) -> None:
        slots = moved.nonzero()[0]
        if len(slots):
            past = Leaders(self._leaders.label[slots], self._leaders.since[slots])
            probabilities = self._reader.read(self._examples, state, slots)
            seen = state.seen[slots]
            observations, now = observe_after(
                past, probabilities[:, None], seen[:, None], self._rules
            )
            as_rows(self._observations)[slots] = as_rows(observations[:, 0])
            self._leaders.label[slots] = now.label
            self._leaders.since[slots] = now.since

    def observe(self, state: State, slots: Slots) -> np.ndarray:
        return self._observations[slots].copy()

    def top(self, state: State, slots: Slots) -> np.ndarray:
        return self._leaders.label[slots]

    @cached_property
    def _first(self) -> tuple[np.ndarray, Leaders]:
        return observe_after(None, self._reader.prior[None, None], np.zeros(1), self._rules)
