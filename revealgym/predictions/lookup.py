"""Predictions from the table of traces. When the order is fixed, a step is one lookup."""

from typing import Any, Final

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
        self._private = _Private(store, count) if private else None
        self._rows = np.zeros(count, np.int64)  # in the table, with its first two axes as one
        self._has_started = np.zeros(count, bool)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In another process, the store has yet to read the traces of the running episodes."""
        vars(self).update(state)
        if self._private is None:
            self._store.ensure(self._rows[self._has_started] // self._steps)

    @property
    def _table(self) -> "TraceStore | _Private":
        """A store whose disk has filled may have given up its table in mid-episode."""
        if self._private is None and not self._store.keeps:
            self._private = _Private(self._store, len(self._rows))
            slots = self._has_started.nonzero()[0]
            indices, steps = np.divmod(self._rows[slots], self._steps)
            self._private.hold(slots, indices)
            self._rows[slots] = slots * self._steps + steps
        return self._private or self._store

    def start(self, state: State, slots: np.ndarray) -> None:
        indices = state.index[slots]
        if self._private is None:
            self._store.ensure(indices)
        table = self._table
        if isinstance(table, _Private):
            table.hold(slots, indices)
            indices = slots
        self._rows[slots] = indices * self._steps
        self._has_started[slots] = True

    def update(self, state: State, moved: np.ndarray) -> None:
        self._rows += moved

    def observe(self, state: State, slots: Slots) -> np.ndarray:
        width = self._store.shape[2]
        table = self._table.observations.reshape(-1, width)
        rows = self._rows[slots]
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


class BlindPredictions:
    """Behind a blind classifier, all slots read one trace."""

    def __init__(self, store: TraceStore) -> None:
        (self._trace,), (self._top,) = store.read(np.arange(1))

    def start(self, state: State, slots: np.ndarray) -> None:
        pass

    def update(self, state: State, moved: np.ndarray) -> None:
        pass

    def observe(self, state: State, slots: Slots) -> np.ndarray:
        return self._trace.take(state.step[slots], axis=0)

    def top(self, state: State, slots: Slots) -> np.ndarray:
        return self._top.take(state.step[slots])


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
