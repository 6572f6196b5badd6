"""The one loop that plays policies: every image once, on the environment's own observations."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.observations import probabilities_of
from revealgym.policies.base import Policy
from revealgym.rules import check_actions, predict

Name = TypeVar("Name")


@dataclass(frozen=True)
class Result:
    """How each episode ended. Every array has one entry for each image, in the split's order."""

    rewards: np.ndarray
    revealed: np.ndarray  # pixels seen
    predictions: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, game: Game, stops: np.ndarray, predictions: np.ndarray, indices: Any) -> "Result":
        labels = game.labels[indices]
        rewards = game.rules.reward(predictions == labels, stops).astype(np.float64)
        return cls(rewards, game.rules.revealed[stops], predictions, labels)

    @property
    def correct(self) -> np.ndarray:
        return self.predictions == self.labels

    @property
    def mean_reward(self) -> float:
        return float(self.rewards.mean())

    @property
    def accuracy(self) -> float:
        return float(self.correct.mean())

    @property
    def mean_revealed(self) -> float:
        return float(self.revealed.mean())


def play(
    policies: Mapping[Name, Policy], game: Game, limit: int | None = None
) -> dict[Name, Result]:
    """Play each policy on the first `limit` images. Each trace is read once for all of them."""
    count = game.count(limit)
    return _play(policies, game, np.arange(count), game.store.stream(count))


def play_images(policies: Mapping[Name, Policy], game: Game, indices: Any) -> dict[Name, Result]:
    """Play each policy on a few chosen images."""
    return _play(policies, game, np.asarray(indices), [(slice(None), game.traces(indices))])


def act(
    policy: Policy, game: Game, probs: np.ndarray, images: np.ndarray, step: np.ndarray
) -> np.ndarray:
    """The policy's checked actions on the observations that the environment would give."""
    observations = game.dress(probs, images, step) if policy.reads_images else probs
    return check_actions(policy(observations), step.shape)


def _play(
    policies: Mapping[Name, Policy],
    game: Game,
    indices: np.ndarray,
    chunks: Iterable[tuple[slice, np.ndarray]],
) -> dict[Name, Result]:
    for policy in policies.values():
        policy.check(game)
    stops, predictions = np.zeros((2, len(policies), len(indices)), np.int64)
    for part, traces in chunks:
        for row, (name, policy) in enumerate(policies.items()):
            try:
                stops[row, part] = _stops(policy, game, traces, game.images[indices[part]])
            except Exception as error:
                raise RevealError(
                    f"the policy {name} failed: {type(error).__name__}: {error}"
                ) from error
            at_stop = traces[np.arange(len(traces)), stops[row, part]]
            predictions[row, part] = predict(probabilities_of(at_stop))
    return {n: Result.of(game, stops[i], predictions[i], indices) for i, n in enumerate(policies)}


def _stops(policy: Policy, game: Game, traces: np.ndarray, images: np.ndarray) -> np.ndarray:
    """The step at which each episode ends. An ended episode keeps showing its last observation."""
    step, ended = np.zeros(len(traces), np.int64), np.zeros(len(traces), bool)
    rows = np.arange(len(traces))
    policy.reset(game.rules, len(traces))
    while not ended.all():
        if policy.memoryless:
            rows = (~ended).nonzero()[0]
        shown = images[rows] if game.observation == "image" else images
        actions = act(policy, game, traces[rows, step[rows]], shown, step[rows])
        running = ~ended[rows]
        moving = rows[running]
        step[moving], ended[moving] = game.rules.advance(step[moving], actions[running])
    return step
