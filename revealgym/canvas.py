"""The values that show in many episodes, kept so that a step writes only what it reveals."""

from collections.abc import Callable

import numpy as np

from revealgym.state import Slots, State

Planes = dict[str, np.ndarray]  # each has a row for each example
STALE = -2  # no step is this one, or follows it


class Canvas:
    """`draw` makes planes from examples and their cells that show.

    `cells` says, for each entry of a row of each plane, the one cell that it depends on.
    """

    def __init__(
        self,
        draw: Callable[[np.ndarray, np.ndarray], Planes],
        cells: Planes,
        examples: np.ndarray,
        state: State,
    ) -> None:
        self._draw = draw
        self._examples = examples
        units = state.rules.units
        self._everything = np.ones((1, *units.of_cell.shape), bool)
        self._blank = draw(examples[:1], ~self._everything)
        self._now = {name: row.repeat(state.count, 0) for name, row in self._blank.items()}
        self._whole = {name: np.empty_like(plane) for name, plane in self._now.items()}
        self._entries = {
            name: _entries_by_unit(units.of_cell.take(each.ravel()), len(units.prices))
            for name, each in cells.items()
        }
        self._steps = np.full(state.count, STALE)  # that each slot was drawn at

    def forget(self, slots: np.ndarray) -> None:
        """These slots have new episodes."""
        self._steps[slots] = STALE

    def read(self, state: State, slots: Slots) -> Planes:
        """Copy these planes before they leave, since later steps may write into them."""
        behind = state.step - self._steps
        self._start(state, np.flatnonzero(behind > 1))
        self._reveal(state, np.flatnonzero(behind == 1))
        self._steps[:] = state.step
        return {name: plane[slots] for name, plane in self._now.items()}

    def _start(self, state: State, slots: np.ndarray) -> None:
        if not len(slots):
            return
        examples = self._examples[state.index[slots]]
        everything = np.broadcast_to(self._everything, (len(slots), *self._everything.shape[1:]))
        now = self._blank
        if state.step[slots].any():
            now = self._draw(examples, state.shown(slots))
        for name, plane in self._draw(examples, everything).items():
            self._whole[name][slots] = plane
            self._now[name][slots] = now[name]

    def _reveal(self, state: State, slots: np.ndarray) -> None:
        units = state.latest_units(slots)
        for name, entries in self._entries.items():
            plane = self._now[name]
            some = entries[units]
            places = (some + slots[:, None] * plane[0].size)[some >= 0]
            plane.put(places, self._whole[name].take(places))


def _entries_by_unit(unit_of: np.ndarray, units: int) -> np.ndarray:
    """(units, most entries), padded with -1."""
    sizes = np.bincount(unit_of, minlength=units)
    entries = np.full((units, sizes.max()), -1)
    entries[np.arange(sizes.max()) < sizes[:, None]] = unit_of.argsort(kind="stable")
    return entries
