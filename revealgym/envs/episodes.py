"""Many episodes as arrays: the state behind both vector environments."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.rules import check_actions

Slots = np.ndarray | slice
ALL = slice(None)


class Episodes:
    """One episode in each of `count` slots. Every array that leaves here is a new one."""

    def __init__(self, game: Game, count: int) -> None:
        self.game, self.count = game, check_integer("the number of environments", count, 1)
        self.index = np.full(count, -1)
        self.step = np.zeros(count, np.int64)
        self._first_row = np.zeros(count, np.int64)  # in the table, with its first two axes as one
        self.ended = np.zeros(count, bool)
        self.started = False

    def restart(self, slots: np.ndarray, random: np.random.Generator, chosen: Any = None) -> None:
        """Give these slots the `chosen` images, or else random ones."""
        if chosen is None:
            # For a few slots, this is several times faster than `integers`.
            indices = (random.random(len(slots)) * len(self.game)).astype(np.int64)
        else:
            indices = self._checked_indices(chosen)[slots]
        self.game.store.ensure(indices)
        self.index[slots], self.step[slots], self.ended[slots] = indices, 0, False
        self._first_row[slots] = indices * (self.game.rules.last_step + 1)
        self.started = self.started or bool(self.index.min() >= 0)

    def advance(self, actions: Any) -> None:
        """A slot that had already ended holds nonsense afterwards, until it restarts."""
        if not self.started:
            raise ResetNeeded("call reset() before step()")
        actions = check_actions(actions, (self.count,))
        self.step, self.ended = self.game.rules.advance(self.step, actions)

    def predictions(self, slots: Slots = ALL) -> np.ndarray:
        return self.game.store.predictions.take(self._first_row[slots] + self.step[slots])

    def observe(self, slots: Slots = ALL) -> Any:
        game, table = self.game, self.game.store.observations
        rows = self._first_row[slots] + self.step[slots]
        probs = table.reshape(-1, table.shape[2]).take(rows, axis=0)
        if game.observation == "probs":
            return probs
        return game.dress(probs, game.images[self.index[slots]], self.step[slots])

    def report(self, slots: Slots = ALL) -> tuple[Any, np.ndarray, dict[str, np.ndarray]]:
        """The observations, rewards and info of these slots as they stand."""
        game, index, step = self.game, self.index[slots], self.step[slots]
        prediction = self.predictions(slots).astype(np.int64)
        ended = self.ended[slots].nonzero()[0]
        label, rewards = np.full(len(index), -1), np.zeros(len(index))
        label[ended] = game.labels[index[ended]]
        success = prediction == label
        rewards[ended] = game.rules.reward(success[ended], step[ended])
        info = {
            "index": index.copy(),
            "revealed": game.rules.revealed.take(step),
            "prediction": prediction,
            "label": label,
            "is_success": success,
        }
        return self.observe(slots), rewards, info

    def _checked_indices(self, chosen: Any) -> np.ndarray:
        indices = np.asarray(chosen)
        if indices.shape not in ((), (self.count,)) or indices.dtype.kind not in "iu":
            raise RevealError(f"index must be one integer or {self.count} of them, not {chosen!r}")
        for extreme in (indices.min(), indices.max()):
            check_integer("index", extreme.item(), 0, len(self.game) - 1)
        return np.broadcast_to(indices, self.count)


def pick(observations: Any, which: Any) -> Any:
    """Copy some entries out of a batch of observations of either kind."""
    if isinstance(observations, dict):
        return {key: values[which].copy() for key, values in observations.items()}
    return observations[which].copy()


def put(observations: Any, slots: np.ndarray, new: Any) -> None:
    if isinstance(observations, dict):
        for key, values in observations.items():
            values[slots] = new[key]
    else:
        observations[slots] = new
