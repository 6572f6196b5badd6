"""Predictions from the table of traces. When the order is fixed, a step is one lookup."""

from typing import Final

import numpy as np

from revealgym.predictions.store import TraceStore, top_classes
from revealgym.state import Slots, State

BLOCK = 1024  # scattered rows whose pages the processor can keep track of
UNCHECKED: Final = "wrap"  # a quicker mode of `take`, for rows that lie within the table anyway


class TracePredictions:
    """Each slot points at a trace in the store's table.

    With `private`, the slots hold their own traces instead, and the store remembers none.
    """

    def __init__(self, store: TraceStore, count: int, private: bool = False) -> None:
        self._store = store
        self._steps = store.shape[1]
        self._table: TraceStore | _Private = _Private(store, count) if private else store
        self._rows = np.zeros(count, np.int64)  # in the table, with its first two axes as one

    def start(self, state: State, slots: np.ndarray) -> None:
        indices = state.index[slots]
        if isinstance(self._table, _Private):
            self._table.hold(slots, indices)
            self._rows[slots] = slots * self._steps
        else:
            self._store.ensure(indices)
            self._rows[slots] = indices * self._steps

    def update(self, state: State, moved: np.ndarray) -> None:
        self._rows += moved

    def observe(self, state: State, slots: Slots) -> np.ndarray:
        width = self._store.shape[2]
        rows = self._rows[slots]
        table = self._table.observations.reshape(-1, width)
        if len(rows) <= BLOCK:
            return table.take(rows, axis=0)
        observations = np.empty((len(rows), width), np.float32)
        firsts = rows * width
        for start in range(0, len(rows), BLOCK):
            block = slice(start, start + BLOCK)
            # Whole rows wait for memory in turn. Single values wait together, and bring their rows.
            table.take(firsts[block], mode=UNCHECKED)
            table.take(rows[block], 0, observations[block], UNCHECKED)
        return observations

    def top(self, state: State, slots: Slots) -> np.ndarray:
        return self._table.predictions.take(self._rows[slots], mode=UNCHECKED)


class _Private:
    def __init__(self, store: TraceStore, count: int) -> None:
        store.check_room(count, "playing so many episodes side by side")
        self._store = store
        self._held = np.full(count, -1)
        self.observations = np.empty((count, *store.shape[1:]), np.float32)
        self.predictions = np.empty((count, store.shape[1]), np.int16)

    def hold(self, slots: np.ndarray, indices: np.ndarray) -> None:
        is_new = self._held[slots] != indices
        if is_new.any():
            traces = self._store.compute(indices[is_new])
            slots = slots[is_new]
            self.observations[slots] = traces
            self.predictions[slots] = top_classes(traces)
            self._held[slots] = indices[is_new]
