"""The core: many episodes as arrays. `Episodes.step` is the game.

The vector environments, the harness, `Stream` and the terminal all step through it. The single
environment has a scalar fast path, which a property test holds equal to it.
"""

from functools import partial
from typing import Any, Protocol

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from revealgym.actions import COMMIT, check_actions
from revealgym.canvas import Canvas, Planes
from revealgym.errors import RevealError, check_integer
from revealgym.rewards import Numbers
from revealgym.spec import GameSpec, Observations, View
from revealgym.state import ALL, Slots, State

Info = dict[str, Any]
NO_LABEL = -1


class Predictions(Protocol):
    """What the classifier makes of each slot of a `State`."""

    def start(self, state: State, slots: np.ndarray) -> None:
        """These slots have new examples, and nothing shows."""

    def update(self, state: State, moved: np.ndarray) -> None:
        """More shows in the slots where `moved` is true."""

    def observe(self, state: State, slots: Slots) -> np.ndarray:
        """The probabilities and features, (slots, K + 6)."""

    def top(self, state: State, slots: Slots) -> np.ndarray:
        """The most probable class."""


class Episodes:
    """One episode in each of `count` slots. Every array that leaves here is a new one."""

    def __init__(
        self,
        spec: GameSpec,
        examples: np.ndarray,
        labels: np.ndarray,
        predictions: Predictions,
        count: int,
        lengths: np.ndarray | None = None,
    ) -> None:
        self.spec = spec
        self.rules = spec.rules
        self.examples = examples
        self.labels = labels
        self.state = State.of(spec.rules, count)
        self.predictions = predictions
        self.count = count
        self._lengths = lengths  # of each example, in steps
        self._has_last_turn = spec.has_last_turn
        self.started = False
        self._no_labels = np.full(count, NO_LABEL)
        self._named = np.full(count, NO_LABEL)  # the class that the agent itself answered with
        self._canvases: dict[View, Canvas] = {}

    def start(self, slots: np.ndarray, indices: np.ndarray) -> None:
        self.state.start(slots, indices)
        self.predictions.start(self.state, slots)
        for canvas in self._canvases.values():
            canvas.forget(slots)
        if self.rules.agent_answers:
            self._named[slots] = NO_LABEL
        self.started = self.started or bool(self.state.index.min() >= 0)

    def step(self, given: ArrayLike) -> None:
        """Take one action in each slot. An episode that has ended stays as it is."""
        if not self.started:
            raise ResetNeeded("call reset() before step()")
        state = self.state
        actions = check_actions(given, (self.count,), self.rules.actions)
        stops = state.ended | (actions == COMMIT)
        if self.rules.agent_answers:
            names = ~stops & (actions >= self.rules.first_answer)
            self._named[names] = actions[names] - self.rules.first_answer
            stops |= names
        if self._has_last_turn:
            stops |= self.is_out_of_time()
        moves = ~stops
        state.reveal(moves, actions)
        self.predictions.update(state, moves)
        state.ended = stops if self._has_last_turn else stops | self.is_out_of_time()

    def is_out_of_time(self) -> np.ndarray:
        """Whether each episode has nothing left that it may see."""
        state = self.state
        if self._lengths is None:
            return state.out_of_time()
        return state.out_of_time() | (state.step == self._lengths[state.index])

    def ran_out(self) -> np.ndarray:
        """Whether each episode has nothing left to see, and no answer from the agent."""
        return self.is_out_of_time() & (self._named == NO_LABEL)

    def answers(self, slots: Slots = ALL) -> np.ndarray:
        """The class that each episode would end with now."""
        answers = self._classifiers_answers(slots)
        if not self.rules.agent_answers:
            return answers
        named = self._named[slots]
        return np.where(named == NO_LABEL, answers, named)

    def _classifiers_answers(self, slots: Slots) -> np.ndarray:
        state = self.state
        rules = self.rules
        if rules.reward.answers_top:
            return self.predictions.top(state, slots).astype(np.int64)
        return rules.answer(
            self.predictions.observe(state, slots)[:, : rules.classes], state.seen[slots]
        )

    def probs(self, slots: Slots = ALL) -> np.ndarray:
        """The observations without any input."""
        return self.state.with_unit_mask(self.predictions.observe(self.state, slots), slots)

    def observe(self, slots: Slots = ALL, view: View | None = None) -> Observations:
        """The observations, of the game's own form unless `view` names another."""
        probs = self.probs(slots)
        view = self.spec.view if view is None else view
        if view == "probs":
            return probs
        planes = self._planes(view, slots)
        if not isinstance(view, str):
            return np.concatenate([probs, planes["values"]], 1)
        if isinstance(slots, slice):
            planes = {name: plane.copy() for name, plane in planes.items()}
        return {"probs": probs} | planes

    def _planes(self, view: View, slots: Slots) -> Planes:
        spec = self.spec
        state = self.state
        # A stream's values have yet to arrive, and a scaled prefix changes all over at each step.
        if self.count == 1 or spec.classifier.scaling:
            return spec.draw(view, self.examples[state.index[slots]], state.shown(slots))
        if view not in self._canvases:
            draw = partial(spec.draw, view)
            self._canvases[view] = Canvas(draw, spec.cells_behind(view), self.examples, state)
        return self._canvases[view].read(state, slots)

    def outcome(self, slots: Slots = ALL) -> tuple[np.ndarray, Info]:
        """The rewards and info of these slots. Only an episode that has ended is paid."""
        state = self.state
        answers = self.answers(slots)
        index = state.index[slots].copy()
        seen = state.seen[slots].copy()
        labels = self._no_labels[: len(index)].copy()
        rewards = np.zeros(len(index))
        ended = state.ended[slots].nonzero()[0]
        labels[ended] = known = self.labels[index[ended]]
        rewards[ended] = self.rules.pay(known, answers[ended], seen[ended])
        return rewards, info_of(index, seen, answers, labels) | state.info(slots)

    def restart(
        self, slots: np.ndarray, random: np.random.Generator, chosen: ArrayLike | None = None
    ) -> None:
        """Give these slots the examples that a user chose for them, or else random ones."""
        if chosen is None:
            # For a few slots, this is several times faster than `integers`.
            self.start(slots, (random.random(len(slots)) * len(self.labels)).astype(np.int64))
            return
        indices = np.asarray(chosen)
        if indices.shape not in ((), (self.count,)) or indices.dtype.kind not in "iu":
            raise RevealError(f"index must be one integer or {self.count} of them, not {chosen!r}")
        for extreme in (indices.min(), indices.max()):
            check_integer("index", extreme.item(), 0, len(self.labels) - 1)
        self.start(slots, np.broadcast_to(indices, self.count)[slots])


def info_of(index: Numbers, seen: Numbers, answer: Numbers, label: Numbers) -> Info:
    """The info of one episode, or of many. `label` is NO_LABEL until the end."""
    return {
        "index": index,
        "revealed": seen,
        "prediction": answer,
        "label": label,
        "is_success": answer == label,
    }


def pick(batch: Observations, which: int | np.ndarray) -> Observations:
    """Copy some entries out of a batch of observations of either kind."""
    if isinstance(batch, dict):
        return {key: values[which].copy() for key, values in batch.items()}
    return batch[which].copy()


def put(batch: Observations, slots: np.ndarray, new: Observations) -> None:
    if isinstance(batch, dict):
        for key, values in batch.items():
            values[slots] = new[key]
    else:
        batch[slots] = new
