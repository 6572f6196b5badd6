"""The observations of a whole batch, for a policy that must keep each episode in its row."""

import weakref
from collections.abc import Callable

import numpy as np

from revealgym.episodes import Episodes, put
from revealgym.spec import Observations, View
from revealgym.state import ALL


class Batch:
    """Most episodes end early, and their values need not be copied again at every later step.

    So the arrays are used again, unless the policy has kept hold of them. The rows of running
    episodes are written anew, in case it has changed them.
    """

    def __init__(self, episodes: Episodes, view: View) -> None:
        self._episodes = episodes
        self._view = view
        self._running = np.arange(episodes.count)  # when it was last asked
        self._loans: list[Callable[[], np.ndarray | None]] = []

    def observe(self) -> Observations:
        episodes = self._episodes
        is_kept = any(loan() is not None for loan in self._loans)
        if is_kept or 2 * len(self._running) > episodes.count:
            self._arrays = episodes.observe(ALL, self._view)
        else:
            put(self._arrays, self._running, episodes.observe(self._running, self._view))
        self._running = np.flatnonzero(~episodes.state.ended)
        self._loans = []
        if isinstance(self._arrays, dict):
            return {name: self._lent(array) for name, array in self._arrays.items()}
        return self._lent(self._arrays)

    def _lent(self, array: np.ndarray) -> np.ndarray:
        loan = np.asarray(array.data)  # unlike a view, this lives as long as any view of it does
        self._loans.append(weakref.ref(loan))
        return loan
