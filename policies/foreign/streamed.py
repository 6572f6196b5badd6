"""A model's wrappers around the episode of a `Stream`, whose values have yet to arrive.

A wrapper's `step` wants the outcome at once. So the environment beneath breaks off with the action
that reached it, and once that action's values are there, the step runs again on a saved copy.
"""

from typing import Any

import gymnasium as gym
import numpy as np

from revealgym.episodes import Episodes, Info, pick
from revealgym.policies.foreign.copying import Blueprint
from revealgym.policies.foreign.wrapped import Behind
from revealgym.spec import GameSpec, Observations
from revealgym.state import ALL


class _NotArrivedError(BaseException):
    """It passes through a wrapper's `except Exception`."""


class _StreamEnv(gym.Env[Any, Any]):
    def __init__(self, spec: GameSpec) -> None:
        self.game = spec
        self.rules = spec.rules
        self.observation_space = spec.observation_space()
        self.action_space = gym.spaces.Discrete(spec.rules.actions)
        self.arrived: list[tuple[Observations, Info, np.ndarray]] = []
        self.position = 0

    def note(self, episode: Episodes) -> None:
        info = {key: values[0] for key, values in episode.outcome()[1].items()}
        legal = episode.state.legal(ALL)[0].astype(bool)
        self.arrived.append((pick(episode.observe(), 0), info, legal))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observations, Info]:
        super().reset(seed=seed)
        self.position = 0
        return self._report()

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, Info]:
        if self.position + 1 == len(self.arrived):
            raise _NotArrivedError(action)
        self.position += 1
        observation, info = self._report()
        return observation, 0.0, False, False, info

    def action_masks(self) -> np.ndarray:
        return self.arrived[self.position][2].copy()

    def _report(self) -> tuple[Observations, Info]:
        observation, info, _ = self.arrived[self.position]
        return pick(observation, ...), dict(info)  # type: ignore[arg-type]


class StreamedWrappers:
    """For one episode of a stream: call `act` after each of its steps."""

    def __init__(self, policy: Behind, spec: GameSpec) -> None:
        self._policy = policy
        self._inner = _StreamEnv(spec)
        outer = policy.wrap(self._inner)
        policy.check(spec, policy.interface_of(outer))
        self._remember(outer, None)

    def act(self, episode: Episodes) -> np.ndarray:
        """The next action that reaches the game."""
        self._inner.note(episode)
        while True:
            self._inner.position = self._position
            outer = self._saved.built_on(self._inner)
            try:
                is_first = self._action is None
                shown = (outer.reset(seed=0) if is_first else outer.step(self._action))[0]
            except _NotArrivedError as pending:
                return np.array([pending.args[0]]).reshape(1)
            self._remember(outer, self._policy.decide_in([outer], [shown], episode.probs())[0])

    def _remember(self, outer: gym.Env[Any, Any], action: Any) -> None:
        self._saved = Blueprint(outer)
        self._position = self._inner.position
        self._action = action
