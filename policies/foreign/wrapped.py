"""Play a policy behind wrappers: those that a user names, or those that its model holds."""

import copy
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

from revealgym.envs.single import RevealEnv
from revealgym.errors import RevealError, located
from revealgym.game import Game
from revealgym.observations import probs_in, starts_of
from revealgym.policies.base import Policy
from revealgym.policies.interfaces import Interface, check_shape
from revealgym.rules import Rules
from revealgym.spec import GameSpec, Observations

Env = gym.Env[Any, Any]
Wrapper = Callable[[Env], Env]
SIDE_BY_SIDE = 256


class Layer(NamedTuple):
    """What a wrapper of a vector environment does to a whole batch of observations."""

    # For so many episodes: a function of the batch, and of which rows start an episode.
    start: Callable[[int], Callable[[Observations, np.ndarray], Observations]]
    spaces: tuple[gym.Space[Any], gym.Space[Any]]  # that it takes and gives
    is_normaliser: bool = False


def normalising(normaliser: Any) -> Layer:
    """The layer of a `VecNormalize`, whose statistics stay as they are."""
    statistics = normaliser.obs_rms if normaliser.norm_obs else {}
    each = statistics.values() if isinstance(statistics, dict) else [statistics]
    if any(running.count < 1 for running in each):
        raise RevealError(
            "the model's VecNormalize has seen nothing, so it lacks the statistics of training: "
            "load the model with env=VecNormalize.load(path, venv)"
        )

    def change(batch: Observations, starts: np.ndarray) -> Observations:
        return normaliser.normalize_obs(batch)

    return Layer(lambda count: change, (normaliser.observation_space,) * 2, is_normaliser=True)


@dataclass(eq=False)
class Behind(Policy):
    """A policy behind Gymnasium wrappers and then layers, each from the innermost outward.

    Wrappers run on real environments, so the harness asks for the `actions` that reached those.
    """

    policy: Policy
    wrappers: Sequence[Wrapper] = ()
    layers: Sequence[Layer] = ()
    lacking: Sequence[str] = ()  # the wrappers of its training that cannot be repeated
    render_mode: str = "rgb_array"  # of the environments beneath, for a wrapper that reads frames
    reads_images = True

    def __post_init__(self) -> None:
        is_stateless = not self.wrappers and all(each.is_normaliser for each in self.layers)
        self.memoryless = self.policy.memoryless and is_stateless
        self.is_random = self.policy.is_random
        self.is_transferred = self.policy.is_transferred
        self.trained_steps = self.policy.trained_steps
        self.trained_on = self.policy.trained_on
        self.sha256 = self.policy.sha256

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
        return replace(held, wrappers=wrappers, lacking=()) if wrappers else held

    def rendering(self, mode: str | None) -> Self:
        """No window opens for a score, so only text takes the place of pictures."""
        return replace(self, render_mode=mode) if mode == "ansi" else self

    def check(self, game: GameSpec, given: Interface | None = None) -> None:
        if self.lacking:
            raise RevealError(
                f"the model was trained behind the wrapper {', '.join(self.lacking)}, which cannot "
                "be repeated here: give Gymnasium wrappers that do the same as wrappers=[...] or "
                "--wrapper, or give the model its Gymnasium wrappers in a DummyVecEnv"
            )
        given = given or Interface.of(game)
        if self.wrappers and isinstance(game, Game):
            given = self.interface_of(self.wrap(RevealEnv(self.render_mode, game=game)))
        elif self.wrappers and not given.is_wrapped:
            return  # a stream checks once it has an environment
        for layer in self.layers:
            check_shape(layer.spaces[0], given.observations)
            given = replace(
                given,
                observations=layer.spaces[1],
                is_wrapped=given.is_wrapped or not layer.is_normaliser,
                is_normalised=given.is_normalised or layer.is_normaliser,
            )
        self.policy.check(game, given)

    @staticmethod
    def interface_of(env: Env) -> Interface:
        return Interface(env.observation_space, env.action_space, is_wrapped=True)

    def differences(self, game: GameSpec) -> dict[str, str]:
        return self.policy.differences(game)

    def sampling(self, seed: int) -> Policy:
        return replace(self, policy=self.policy.sampling(seed))

    def transferred(self) -> Self:
        return replace(self, policy=self.policy.transferred())

    def __deepcopy__(self, memo: object) -> "Behind":
        return replace(self, policy=copy.deepcopy(self.policy))  # `reset` makes all the rest

    def reset(self, rules: Rules, episodes: int) -> None:
        super().reset(rules, episodes)
        self.policy.reset(rules, episodes)
        self._changes = [layer.start(episodes) for layer in self.layers]

    def __call__(self, observations: Observations) -> np.ndarray:
        if self.wrappers:
            raise RevealError(
                "the model needs its wrappers around a real environment: give it to evaluate, "
                "benchmark or Stream, or call its own predict in a loop of your own"
            )
        return self.decide(observations, probs_in(observations, self._rules))

    def decide(
        self, shown: Observations, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        for change in self._changes:
            shown = change(shown, starts_of(own, self._rules))
        if isinstance(shown, dict) and not self.policy.reads_images:
            shown = shown["probs"]
        return self.policy.decide(shown, own, legal)

    def decide_in(self, envs: Sequence[Env], latest: list[Observations], own: np.ndarray) -> Any:
        """An action for each wrapped environment, from what it last showed."""
        space = envs[0].observation_space
        empty: Any = create_empty_array(space, len(latest))
        return self.decide(concatenate(space, latest, empty), own, _masks_of(envs))

    def wrap(self, env: Env) -> Env:
        for wrapper in self.wrappers:
            env = wrapper(env)
        layer = env
        while isinstance(layer, gym.Wrapper):
            if isinstance(layer, gym.wrappers.NormalizeObservation) and layer.update_running_mean:
                raise RevealError(
                    "the wrapper NormalizeObservation is still learning, so the policy would not "
                    "see what it saw in training: give it the obs_rms of training, and set "
                    "update_running_mean to False"
                )
            layer = layer.env
        return env

    def actions(self, game: Game, indices: np.ndarray) -> list[list[int]]:
        """What reached the game in each example's episode."""
        parts = np.split(indices, range(SIDE_BY_SIDE, len(indices), SIDE_BY_SIDE))
        inner = [_Recording(self.render_mode, game=game) for _ in parts[0]]
        outer = [self.wrap(env) for env in inner]
        played = []
        for part in parts:
            count = len(part)
            self.reset(game.rules, count)
            self._play(outer[:count], inner[:count], part.tolist())
            played += [env.actions for env in inner[:count]]
        return played

    def _play(self, outer: list[Env], inner: list["_Recording"], indices: list[int]) -> None:
        latest = []
        for env, index in zip(outer, indices, strict=True):
            latest.append(env.reset(seed=index, options={"index": index})[0])
        while True:
            if [env.index for env in inner] != indices:
                raise RevealError("a wrapper restarted an episode, or dropped reset's options")
            running = [row for row, env in enumerate(inner) if not env.ended]
            if not running:
                return
            actions = self.decide_in(outer, latest, np.stack([env.own for env in inner]))
            for row in running:
                latest[row], _, terminated, truncated, _ = outer[row].step(actions[row])
                if (terminated or truncated) and not inner[row].ended:
                    raise RevealError("a wrapper ended an episode before its answer: use deadline")


class _Recording(RevealEnv):
    """A real environment that also notes what it shows and is told."""

    def reset(self, **options: Any) -> tuple[Observations, dict[str, Any]]:
        observation, info = super().reset(**options)
        self.actions: list[int] = []
        self.index = info["index"]
        self.ended = False
        self.own = probs_in(observation, self.rules).copy()
        return observation, info

    def step(self, action: Any) -> Any:
        observation, reward, self.ended, truncated, info = super().step(action)
        self.actions.append(np.asarray(action).item())
        self.own = probs_in(observation, self.rules).copy()
        return observation, reward, self.ended, truncated, info


def _masks_of(envs: Sequence[Env]) -> np.ndarray | None:
    """Those of a wrapper that has masks of its own, as sb3-contrib's ActionMasker does."""
    getters = [env.get_wrapper_attr("action_masks") for env in envs]
    if getters[0] == envs[0].unwrapped.action_masks:  # type: ignore[attr-defined]
        return None
    return np.array([get() for get in getters], bool)


def read_vec_normalize(path: Path, trust: bool) -> Layer:
    """What a saved `VecNormalize` does to observations."""
    if not trust:
        raise RevealError(
            f"{path} is a pickle, and loading it can run code: pass --trust if you trust it"
        )
    try:
        normaliser = pickle.loads(path.read_bytes())
        normaliser.norm_obs  # noqa: B018, as any other object lacks it
    except Exception as error:
        raise RevealError(f"cannot read {path} as a VecNormalize: {located(error)}") from error
    return normalising(normaliser)
