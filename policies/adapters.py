"""Let functions, stateful objects and Stable-Baselines3 models act as policies."""

import inspect
from collections.abc import Callable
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

    def __init__(self, model: Any) -> None:
        self.model = model
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self._state = None
        self._layers: list[Any] = []
        self._replay: Callable[[Observations, np.ndarray], Observations] | None = None
        if getattr(model, "env", None) is not None and hasattr(model, "get_env"):
            from revealgym.policies.held_wrappers import wrappers_of  # slow to import

            self._layers = wrappers_of(model.get_env())

    def reset(self, rules: Rules, episodes: int) -> None:
        super().reset(rules, episodes)
        self._state = None
        if self._layers:
            from revealgym.policies.held_wrappers import Replay

            self._replay = Replay(self._layers, episodes)

    def __call__(self, observations: Observations) -> np.ndarray:
        probs = observations["probs"] if isinstance(observations, dict) else observations
        options = {"episode_start": probs[:, FRACTION] == 0, "deterministic": True}
        if self._takes_masks and self._rules is not None:
            shows = ~masked_patches_of(probs, self.rules)
            options["action_masks"] = action_mask(shows).astype(bool)
        if self._replay:
            observations = self._replay(observations, options["episode_start"])
        actions, self._state = self.model.predict(observations, self._state, **options)
        return actions

    def __deepcopy__(self, memo: object) -> "ModelPolicy":
        return ModelPolicy(self.model)  # the model holds no episode's state, and may not copy

    def check(self, game: Game) -> None:
        expected = getattr(self.model, "observation_space", None)
        if self._layers:
            inner = self._layers[0]
            expected = (
                inner.env if isinstance(inner, gym.Wrapper) else inner.venv
            ).observation_space
        if expected is not None and expected.shape != game.observation_space().shape:
            raise RevealError(
                f"the model observes {expected}, but the game gives {game.observation_space()}"
            )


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
