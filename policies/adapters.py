"""Let functions, stateful objects and Stable-Baselines3 models act as policies."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from revealgym.errors import RevealError
from revealgym.game import Game, Observations
from revealgym.observations import FRACTION, masked_patches_of
from revealgym.policies.base import Policy
from revealgym.rules import Rules
from revealgym.state import action_mask


class FunctionPolicy(Policy):
    """A callable. If it has a `reset()` method, that is called before each batch of episodes."""

    reads_images = True

    def __init__(self, function: Any) -> None:
        self.function = function

    def reset(self, rules: Rules, episodes: int) -> None:
        super().reset(rules, episodes)
        if hasattr(self.function, "reset"):
            self.function.reset()

    def __call__(self, observations: Observations) -> np.ndarray:
        return np.asarray(self.function(observations))


class ModelPolicy(Policy):
    """The greedy actions of anything with Stable-Baselines3's `predict`, recurrent or not.

    A model that still holds its environment sees through that environment's wrappers.
    """

    reads_images = True

    def __init__(self, model: Any, seed: int | None = None) -> None:
        self.model, self._seed = model, seed
        self._random = None if seed is None else np.random.default_rng(seed)
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self._state, self._is_wrapped = None, False
        self._replay: Callable[[Observations, np.ndarray], Observations] | None = None

    @cached_property
    def _layers(self) -> list[Any]:
        if getattr(self.model, "env", None) is None or not hasattr(self.model, "get_env"):
            return []
        from revealgym.policies.held_wrappers import wrappers_of  # slow to import

        return wrappers_of(self.model.get_env(), vector_only=self._is_wrapped)

    def reset(self, rules: Rules, episodes: int) -> None:
        super().reset(rules, episodes)
        self._state = None
        if self._layers:
            from revealgym.policies.held_wrappers import Replay

            self._replay = Replay(self._layers, episodes)

    def __call__(self, observations: Observations) -> np.ndarray:
        return self.decide(
            observations, observations["probs"] if isinstance(observations, dict) else observations
        )

    def decide(self, shown: Observations, own: np.ndarray) -> np.ndarray:
        options = {"episode_start": own[:, FRACTION] == 0, "deterministic": self._random is None}
        if self._takes_masks and self._rules is not None:
            options["action_masks"] = action_mask(~masked_patches_of(own, self.rules)).astype(bool)
        if self._replay:
            shown = self._replay(shown, options["episode_start"])
        with self._seeded():
            actions, self._state = self.model.predict(shown, self._state, **options)
        return actions

    def sampling(self, seed: int) -> Policy:
        if hasattr(self.model, "exploration_rate"):  # its outputs are values, and not chances
            return super().sampling(seed)
        return ModelPolicy(self.model, seed)

    def __deepcopy__(self, memo: object) -> "ModelPolicy":
        return ModelPolicy(self.model, self._seed)  # the model holds no episode, and may not copy

    def check(self, game: Game) -> None:
        self._check_space(game.observation_space())
        if hasattr(self.model, "get_env"):
            from revealgym.policies.held_wrappers import check_training

            check_training(self.model, game)

    def check_wrapped(self, game: Game, space: gym.Space[Any]) -> None:
        self._is_wrapped = True  # the given wrappers replace the Gymnasium ones that it holds
        self._check_space(space)

    def _check_space(self, given: gym.Space[Any]) -> None:
        expected = getattr(self.model, "observation_space", None)
        if self._layers:
            inner = self._layers[0]
            expected = (
                inner.env if isinstance(inner, gym.Wrapper) else inner.venv
            ).observation_space
        if expected is not None and expected.shape != given.shape:
            raise RevealError(
                f"the model observes {expected}, but the game gives {given}: use the keywords and "
                "wrappers that it was trained with"
            )

    def _seeded(self) -> AbstractContextManager[None]:
        if self._random is None:
            return nullcontext()
        from revealgym._support.devices import seeded

        return seeded(int(self._random.integers(2**62)))


def as_policy(source: object) -> Policy:
    if isinstance(source, Policy):
        return source
    if isinstance(source, type):
        raise RevealError(f"{source.__name__} is a class: pass an instance of it")
    if hasattr(source, "predict"):
        return ModelPolicy(source)
    if callable(source):
        return FunctionPolicy(source)
    raise RevealError(
        "a policy is a Policy, a Stable-Baselines3 model or a function from observations to "
        f"actions, not {source!r}"
    )
