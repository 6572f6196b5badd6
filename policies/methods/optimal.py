"""The optimal policy of a generated diagnosis, by backward induction over all its states."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from revealgym._support.formats import Json
from revealgym.actions import COMMIT, FIRST_PATCH
from revealgym.classifiers.tables.posterior import Posterior
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.observations import masked_patches_of
from revealgym.policies.base import Method, Savable
from revealgym.policies.exact import is_solvable, task_of


@dataclass(eq=False)
class Optimal(Savable):
    """The best possible policy on a generated diagnosis, as a table of the states that it reaches.

    Args:
        hidden: Which units are hidden in each state, (states, units).
        posteriors: The probabilities in each state, (states, K).
        actions: The action in each state.
        value: Its expected reward.
        trained_on: The signature of the game that it was fitted to, which another game is checked
            against.
    """

    hidden: np.ndarray
    posteriors: np.ndarray
    actions: np.ndarray
    value: float
    trained_on: Json | None = None

    kind = "optimal"
    memoryless = True

    def __post_init__(self) -> None:
        if not len(self.hidden) == len(self.posteriors) == len(self.actions):
            raise RevealError("an optimal policy needs a unit mask and a posterior for each action")

    def act(self, observations: np.ndarray) -> np.ndarray:
        """It commits under a unit mask that its own choices never lead to."""
        bits = 2 ** np.arange(self.rules.picks)
        actions = np.full(len(observations), COMMIT)
        keys = masked_patches_of(observations, self.rules) @ bits
        own = self.hidden @ bits
        for key in np.intersect1d(keys, own):
            rows = np.flatnonzero(keys == key)
            states = np.flatnonzero(own == key)
            seen = np.log(observations[rows, : self.rules.classes], dtype=float)
            known = np.log(self.posteriors[states])
            distances = (known**2).sum(1) - 2 * seen @ known.T
            actions[rows] = self.actions[states[distances.argmin(1)]]
        return actions


def solve(game: Game) -> Optimal:
    """Compute the best possible policy, by backward induction over all states.

    Args:
        game: A game on `revealgym.data.diagnosis`, with any prices, bundles, budget and reward.

    Returns:
        The policy, with its expected reward as `value`.
    """
    task = task_of(game)
    classifier = game.classifier
    if not isinstance(classifier, Posterior) or classifier.identity.dataset != task.name:
        raise RevealError("the optimal policy reads the exact posterior: leave the classifier out")
    joint, values, actions = induction(game)
    states = [(0,) * game.rules.picks]
    reached = []
    while states:
        state = states.pop()
        reached.append(state)
        unit = int(actions[state]) - FIRST_PATCH
        if unit >= 0:
            states += [(*state[:unit], r, *state[unit + 1 :]) for r in range(1, values.shape[unit])]
    at = tuple(np.transpose(reached))
    posteriors = joint[at] / joint[at].sum(1, keepdims=True)
    return Optimal(np.array(reached) == 0, posteriors, actions[at], values.item(0), game.signature)


def induction(game: Game) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each state's chance with each class, its value times its chance, and its best action.

    There is an axis for each unit, on which 0 is hidden and the rest are its results.
    """
    task = task_of(game)
    rules = game.rules
    units = game.rules.units
    joint = task.prior
    seen = np.zeros(())
    shown = np.zeros((), np.int8)
    for unit, price in enumerate(units.prices):
        tests = [np.stack([1 - each, each]) for each in task.positive[units.place(unit)]]
        results = reduce(lambda a, b: (a[:, None] * b).reshape(-1, rules.classes), tests)
        joint = joint[..., None, :] * np.vstack([np.ones(rules.classes), results])
        is_shown = np.arange(len(results) + 1) > 0
        seen = seen[..., None] + price * is_shown
        shown = shown[..., None] + is_shown
    flat = joint.reshape(-1, rules.classes)
    paid = seen.ravel()
    values = np.empty(len(flat))
    actions = np.full(len(flat), COMMIT, np.int8)
    for level in reversed(range(rules.picks + 1)):
        states = np.flatnonzero(shown.ravel() == level)
        chances = flat[states].sum(1)
        values[states] = chances * rules.expected_reward(
            flat[states] / chances[:, None], paid[states]
        )
        for unit, stride in enumerate(shown.strides):
            size = joint.shape[unit]
            able = states[
                (states // stride % size == 0) & ~rules.is_late(paid[states] + units.prices[unit])
            ]
            ahead = sum(values[able + stride * result] for result in range(1, size))
            is_better = ahead > values[able] + 1e-12 * np.abs(values[able])
            values[able[is_better]], actions[able[is_better]] = ahead[is_better], FIRST_PATCH + unit  # type: ignore[index]
    return joint, values.reshape(seen.shape), actions.reshape(seen.shape)


def best_value(game: Game) -> float:
    """The most that any policy can expect, with any classifier."""
    return induction(game)[1].item(0)


def _is_known(game: Game) -> bool:
    return is_solvable(game) and isinstance(game.classifier, Posterior)


METHODS = [
    Method(
        "optimal",
        "is the best possible policy on average, computed from the task's true chances",
        Optimal,
        lambda game, limit: solve(game),
        picks=True,
        by_default=_is_known,
    )
]
