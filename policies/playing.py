"""Play policies on the core: every example once, on the environment's own observations."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from revealgym.actions import COMMIT, check_actions
from revealgym.episodes import Episodes
from revealgym.errors import RevealError, located
from revealgym.game import Game
from revealgym.policies.base import Policy
from revealgym.policies.batches import Batch
from revealgym.policies.foreign.wrapped import Behind
from revealgym.spec import Observations

Name = TypeVar("Name")


@dataclass(frozen=True)
class Result:
    """How each episode ended. Every array has one entry for each example, in the split's order.

    Args:
        rewards: The reward of each episode.
        revealed: The price paid: for images, the number of pixels seen.
        predictions: The answer, as the number of a class.
        labels: The true class.
        taken: Where the agent picks, (examples, units): the step that revealed each unit, or 0.
        indices: Each example's position in its split.
        groups: A number that examples share if they are not independent.
        confidence: The classifier's probability of the answer.
        ran_out: Whether the episode ended because nothing more could be seen.
        probabilities: In a sweep, the classifier's last probabilities, (examples, K).
        top: The class that the classifier found likeliest at the end.
    """

    rewards: np.ndarray
    revealed: np.ndarray
    predictions: np.ndarray
    labels: np.ndarray
    taken: np.ndarray | None = None
    indices: np.ndarray | None = None
    groups: np.ndarray | None = None
    confidence: np.ndarray | None = None
    ran_out: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    top: np.ndarray | None = None

    @classmethod
    def of(cls, ended: Episodes, groups: np.ndarray, with_probabilities: bool = False) -> "Result":
        rewards, info = ended.outcome()
        taken = ended.state.taken.copy() if ended.rules.picks else None
        answers = info["prediction"]
        indices = info["index"]
        probabilities = ended.probs()[:, : ended.rules.classes]
        confidence = probabilities[np.arange(ended.count), answers]
        return cls(
            rewards,
            info["revealed"],
            answers,
            info["label"],
            taken,
            indices,
            groups[indices],
            confidence,
            ended.ran_out(),
            probabilities.copy() if with_probabilities else None,
            probabilities.argmax(1),
        )

    @classmethod
    def joined(cls, parts: Sequence["Result"]) -> "Result":
        names = [name for name, values in vars(parts[0]).items() if values is not None]
        return cls(**{n: np.concatenate([getattr(part, n) for part in parts]) for n in names})

    @property
    def correct(self) -> np.ndarray:
        """Whether each answer is right."""
        return self.predictions == self.labels

    @property
    def mean_reward(self) -> float:
        """The mean of `rewards`."""
        return float(self.rewards.mean())

    @property
    def accuracy(self) -> float:
        """The share of right answers."""
        return float(self.correct.mean())

    @property
    def mean_revealed(self) -> float:
        """The mean price paid."""
        return float(self.revealed.mean())


def play(
    policies: Mapping[Name, Policy],
    game: Game,
    limit: int | None = None,
    with_probabilities: bool = False,
) -> dict[Name, Result]:
    """Play each policy on the examples that `limit` leaves. Each trace is read once for all."""
    count = game.count(limit)
    parts = [
        _play_each(policies, game, game.episodes(len(part), count), part, with_probabilities)
        for part in game.parts(count)
    ]
    return {name: Result.joined([part[name] for part in parts]) for name in policies}


def play_chosen(
    policies: Mapping[Name, Policy], game: Game, chosen: ArrayLike
) -> dict[Name, Result]:
    """Play each policy on a few chosen examples."""
    indices = np.asarray(chosen)
    return _play_each(policies, game, game.episodes(len(indices)), indices)


def act(policy: Policy, episodes: Episodes) -> np.ndarray:
    """An action for each slot. An ended episode keeps showing its last observation."""
    state = episodes.state
    actions = np.zeros(episodes.count, np.int64)
    slots = (~state.ended).nonzero()[0] if policy.memoryless else np.arange(episodes.count)
    view = policy.observation_in(episodes.spec)
    for player, is_own in policy.out_of_fold(episodes.spec, state.index[slots]):
        own = slots[is_own]
        actions[own] = _actions_of(player, episodes.observe(own, view), len(own), episodes)
    return actions


def _actions_of(policy: Policy, shown: Observations, count: int, episodes: Episodes) -> np.ndarray:
    return check_actions(policy(shown), (count,), episodes.rules.actions)


def _play_out(policy: Policy, episodes: Episodes) -> None:
    policy.reset(episodes.rules, episodes.count)
    view = policy.observation_in(episodes.spec)
    batch = None if policy.memoryless or view == "probs" else Batch(episodes, view)
    while not episodes.state.ended.all():
        if batch:
            episodes.step(_actions_of(policy, batch.observe(), episodes.count, episodes))
        else:
            episodes.step(act(policy, episodes))


def _play_each(
    policies: Mapping[Name, Policy],
    game: Game,
    episodes: Episodes,
    indices: np.ndarray,
    with_probabilities: bool = False,
) -> dict[Name, Result]:
    results = {}
    for policy in policies.values():
        policy.check(game)
    for name, policy in policies.items():
        episodes.start(np.arange(len(indices)), indices)
        with blaming(name):
            if isinstance(policy, Behind) and policy.wrappers:
                # The core pays for the actions that reached the game.
                for actions in zip_longest(*policy.actions(game, indices), fillvalue=COMMIT):
                    episodes.step(actions)
            else:
                _play_out(policy, episodes)
        results[name] = Result.of(episodes, game.groups, with_probabilities)
    return results


@contextmanager
def blaming(name: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise RevealError(f"the policy {name} failed: {located(error)}") from error
