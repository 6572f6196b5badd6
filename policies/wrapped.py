"""Play a policy behind Gymnasium wrappers, on real environments and for the game's own reward."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

from revealgym.envs.single import RevealEnv
from revealgym.errors import RevealError, located, warn
from revealgym.game import Game, Observations
from revealgym.policies.base import Policy

Wrapper = Callable[[gym.Env[Any, Any]], gym.Env[Any, Any]]
SIDE_BY_SIDE = 256


class Witness(gym.Wrapper[Any, Any, Any, Any]):
    """Lies under the user's wrappers, and notes what the game itself shows and pays."""

    def reset(self, **options: Any) -> tuple[Observations, dict[str, Any]]:
        observation, info = self.env.reset(**options)
        self.actions: list[int] = []
        self.index, self.ended = info["index"], False
        self._note(observation)
        return observation, info

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        self.actions.append(int(action))
        self.ended = outcome[2]
        self._note(outcome[0])
        return outcome

    def _note(self, observation: Observations) -> None:
        self.own = (observation["probs"] if isinstance(observation, dict) else observation).copy()


@dataclass
class Behind:
    """A policy with the wrappers that it was trained behind, from the innermost outward."""

    policy: Policy
    wrappers: Sequence[Wrapper] = ()
    normalise: Callable[[Observations], Observations] | None = None  # comes after them all

    def __post_init__(self) -> None:
        if not isinstance(self.wrappers, Sequence) or not all(map(callable, self.wrappers)):
            raise RevealError("wrappers is a list of functions from an environment to another")

    def actions(self, game: Game, indices: np.ndarray) -> list[list[int]]:
        """What reached the game in each example's episode."""
        parts = np.split(indices, range(SIDE_BY_SIDE, len(indices), SIDE_BY_SIDE))
        witnesses = [Witness(RevealEnv(game=game)) for _ in parts[0]]
        envs = [self._wrap(witness) for witness in witnesses]
        self.policy.check_wrapped(game, envs[0].observation_space)
        played = []
        for part in parts:
            self._play(game, envs[: len(part)], witnesses[: len(part)], part.tolist())
            played += [witness.actions for witness in witnesses[: len(part)]]
        return played

    def _wrap(self, env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
        for wrapper in self.wrappers:
            env = wrapper(env)
            if isinstance(env, gym.wrappers.NormalizeObservation) and env.update_running_mean:
                warn(
                    "NormalizeObservation is still learning: give it the statistics of training, "
                    "and set update_running_mean to False"
                )
        return env

    def _play(
        self, game: Game, envs: list[Any], witnesses: list[Witness], indices: list[int]
    ) -> None:
        latest = [
            env.reset(seed=i, options={"index": i})[0] for env, i in zip(envs, indices, strict=True)
        ]
        space: Any = envs[0].observation_space
        self.policy.reset(game.rules, len(envs))
        while running := [row for row, witness in enumerate(witnesses) if not witness.ended]:
            empty: Any = create_empty_array(space, len(envs))
            shown: Observations = concatenate(space, latest, empty)
            shown = self.normalise(shown) if self.normalise else shown
            if isinstance(shown, dict) and not self.policy.reads_images:
                shown = shown["probs"]
            actions = self.policy.decide(shown, np.stack([witness.own for witness in witnesses]))
            for row in running:
                latest[row], _, terminated, truncated, _ = envs[row].step(actions[row])
                if witnesses[row].index != indices[row]:
                    raise RevealError("a wrapper restarted an episode, or dropped reset's options")
                if (terminated or truncated) and not witnesses[row].ended:
                    raise RevealError("a wrapper ended an episode before its answer: use deadline")


def read_vec_normalize(path: Path, trust: bool) -> Callable[[Observations], Observations]:
    """What a saved `VecNormalize` does to observations."""
    if not trust:
        raise RevealError(
            f"{path} is a pickle, and loading it can run code: pass --trust if you trust it"
        )
    try:
        return pickle.loads(path.read_bytes()).normalize_obs
    except Exception as error:
        raise RevealError(f"cannot read {path} as a VecNormalize: {located(error)}") from error
