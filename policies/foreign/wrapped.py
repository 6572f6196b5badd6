"""Play a policy behind wrappers: those that a user names, or those that its model holds."""

import copy
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

from revealgym.envs.single import RevealEnv
from revealgym.episodes import pick
from revealgym.errors import RevealError, located, warn
from revealgym.game import Game
from revealgym.observations import starts_of
from revealgym.policies.base import Policy, check_space
from revealgym.rules import Rules
from revealgym.spec import GameSpec, Observations, probs_in

Wrapper = Callable[[gym.Env[Any, Any]], gym.Env[Any, Any]]
SIDE_BY_SIDE = 256


class Layer(NamedTuple):
    """What a wrapper of a vector environment does to a whole batch of observations."""

    # For so many episodes: a function of the batch, and of which rows start an episode.
    start: Callable[[int], Callable[[Observations, np.ndarray], Observations]]
    spaces: tuple[gym.Space[Any], gym.Space[Any]] | None = None  # that it takes and gives


def stateless(change: Callable[[Observations], Observations]) -> Layer:
    return Layer(lambda count: lambda batch, starts: change(batch))


@dataclass(eq=False)
class Behind(Policy):
    """A policy behind Gymnasium wrappers and then layers, each from the innermost outward.

    Wrappers that only change observations are fed the core's. Those that may `steer` need real
    environments beneath them, so the harness asks for `actions`.
    """

    policy: Policy
    wrappers: Sequence[Wrapper] = ()
    layers: Sequence[Layer] = ()
    unknown: Sequence[str] = ()  # the wrappers of its training that cannot be repeated
    steers: bool = False
    reads_images = True

    @classmethod
    def of(
        cls, policy: Policy, wrappers: Sequence[Wrapper], layers: Sequence[Layer] = ()
    ) -> Policy:
        """A user's wrappers and layers take the place of those that a model holds."""
        if not isinstance(wrappers, Sequence) or not all(map(callable, wrappers)):
            raise RevealError("wrappers is a list of functions from an environment to another")
        if not (wrappers or layers):
            return policy
        held = policy if isinstance(policy, Behind) else Behind(policy)
        held = replace(held, layers=layers or held.layers)
        return replace(held, wrappers=wrappers, unknown=(), steers=True) if wrappers else held

    def check(self, game: GameSpec, space: gym.Space[Any] | None = None) -> None:
        if self.unknown:
            warn(
                f"the model was trained behind {', '.join(self.unknown)}, and is scored without: "
                "if that changes observations or actions, give it to evaluate as wrappers"
            )
        is_real = self.steers and isinstance(game, Game)
        bare = RevealEnv(game=game) if is_real else _Fed(game.observation_space())  # type: ignore[arg-type]
        space = self._wrap(bare).observation_space
        for taken, given in (layer.spaces for layer in self.layers if layer.spaces):
            check_space(taken, space)
            space = given
        self.policy.check(game, space)

    @property
    def is_random(self) -> bool:  # type: ignore[override]
        return self.policy.is_random

    @property
    def trained_steps(self) -> int | None:  # type: ignore[override]
        return self.policy.trained_steps

    def sampling(self, seed: int) -> Policy:
        return replace(self, policy=self.policy.sampling(seed))

    def __deepcopy__(self, memo: object) -> "Behind":
        return replace(self, policy=copy.deepcopy(self.policy))  # `reset` makes all the rest

    def reset(self, rules: Rules, episodes: int) -> None:
        super().reset(rules, episodes)
        self.policy.reset(rules, episodes)
        self._changes = [layer.start(episodes) for layer in self.layers]
        self._envs: list[Any] = []

    def __call__(self, observations: Observations) -> np.ndarray:
        own = probs_in(observations)
        if self.steers:
            warn("outside evaluate, the model's ActionMasker is not applied")
        if self.wrappers:
            self._envs = self._envs or [self._wrap(_Fed()) for _ in own]
            rows, starts = [], starts_of(own, self._rules)
            for row, env in enumerate(self._envs):
                env.unwrapped.observation = pick(observations, row)
                rows.append((env.reset() if starts[row] else env.step(0))[0])
            observations = _batch(self._envs[0].observation_space, rows)
        return self._decide(observations, own)

    def actions(self, game: Game, indices: np.ndarray) -> list[list[int]]:
        """What reached the game in each example's episode."""
        parts = np.split(indices, range(SIDE_BY_SIDE, len(indices), SIDE_BY_SIDE))
        witnesses = [_Witness(RevealEnv(game=game)) for _ in parts[0]]
        envs, played = [self._wrap(witness) for witness in witnesses], []
        for part in parts:
            self.reset(game.rules, len(part))
            self._play(envs[: len(part)], witnesses[: len(part)], part.tolist())
            played += [witness.actions for witness in witnesses[: len(part)]]
        return played

    def _play(self, envs: list[Any], witnesses: list["_Witness"], indices: list[int]) -> None:
        latest = [
            env.reset(seed=i, options={"index": i})[0] for env, i in zip(envs, indices, strict=True)
        ]
        while running := [row for row, witness in enumerate(witnesses) if not witness.ended]:
            own = np.stack([witness.own for witness in witnesses])
            actions = self._decide(_batch(envs[0].observation_space, latest), own, _masks_of(envs))
            for row in running:
                latest[row], _, terminated, truncated, _ = envs[row].step(actions[row])
                if witnesses[row].index != indices[row]:
                    raise RevealError("a wrapper restarted an episode, or dropped reset's options")
                if (terminated or truncated) and not witnesses[row].ended:
                    raise RevealError("a wrapper ended an episode before its answer: use deadline")

    def _decide(
        self, shown: Observations, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        for change in self._changes:
            shown = change(shown, starts_of(own, self._rules))
        shown = shown if self.policy.reads_images else probs_in(shown)
        return self.policy.decide(shown, own, *([] if legal is None else [legal]))

    def _wrap(self, env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
        for wrapper in self.wrappers:
            env = wrapper(env)
            if isinstance(env, gym.wrappers.NormalizeObservation) and env.update_running_mean:
                warn(
                    "NormalizeObservation is still learning: give it the statistics of training, "
                    "and set update_running_mean to False"
                )
        return env


class _Fed(gym.Env[Any, Any]):
    """Lies under the wrappers in place of an environment, and shows what it is told to."""

    observation: Observations

    def __init__(self, space: Any = None) -> None:
        self.observation_space = space

    def reset(self, **_: Any) -> tuple[Observations, dict[str, Any]]:
        return self.observation, {}

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        return self.observation, 0.0, False, False, {}


class _Witness(gym.Wrapper[Any, Any, Any, Any]):
    """Lies under the wrappers, and notes what a real environment shows and is told."""

    def reset(self, **options: Any) -> tuple[Observations, dict[str, Any]]:
        observation, info = self.env.reset(**options)
        self.actions: list[int] = []
        self.index, self.ended, self.own = info["index"], False, probs_in(observation).copy()
        return observation, info

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        self.actions.append(int(action))
        self.ended, self.own = outcome[2], probs_in(outcome[0]).copy()
        return outcome


def _masks_of(envs: list[Any]) -> np.ndarray | None:
    """Those of a wrapper that has masks of its own, as sb3-contrib's ActionMasker does."""
    getters = [env.get_wrapper_attr("action_masks") for env in envs]
    if getters[0] == envs[0].unwrapped.action_masks:
        return None
    return np.array([get() for get in getters], bool)


def _batch(space: Any, rows: list[Observations]) -> Observations:
    empty: Any = create_empty_array(space, len(rows))
    return concatenate(space, rows, empty)


def read_vec_normalize(path: Path, trust: bool) -> Layer:
    """What a saved `VecNormalize` does to observations."""
    if not trust:
        raise RevealError(
            f"{path} is a pickle, and loading it can run code: pass --trust if you trust it"
        )
    try:
        return stateless(pickle.loads(path.read_bytes()).normalize_obs)
    except Exception as error:
        raise RevealError(f"cannot read {path} as a VecNormalize: {located(error)}") from error
