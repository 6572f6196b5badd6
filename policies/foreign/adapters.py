"""Let functions, stateful objects and Stable-Baselines3 models act as policies."""

import inspect
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import gymnasium as gym
import numpy as np

from revealgym.errors import RevealError
from revealgym.observations import masked_patches_of, starts_of
from revealgym.policies.base import Policy, check_space
from revealgym.rules import Rules
from revealgym.spec import GameSpec, Observations, probs_in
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
    """The greedy actions of anything with Stable-Baselines3's `predict`, recurrent or not."""

    reads_images = True

    def __init__(self, model: Any, seed: int | None = None) -> None:
        self.model, self._seed, self._state = model, seed, None
        self._random = None if seed is None else np.random.default_rng(seed)
        self.is_random, self.trained_steps = seed is not None, getattr(model, "num_timesteps", None)
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters

    def reset(self, rules: Rules, episodes: int) -> None:
        super().reset(rules, episodes)
        self._state = None

    def __call__(self, observations: Observations) -> np.ndarray:
        return self.decide(observations, probs_in(observations))

    def decide(
        self, shown: Observations, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        options = {
            "episode_start": starts_of(own, self._rules),
            "deterministic": self._random is None,
        }
        if self._takes_masks and self._rules is not None:
            own_mask = action_mask(self.rules, masked_patches_of(own, self.rules)).astype(bool)
            options["action_masks"] = own_mask if legal is None else legal
        with self._seeded():
            actions, self._state = self.model.predict(shown, self._state, **options)
        return actions

    def sampling(self, seed: int) -> Policy:
        if hasattr(self.model, "exploration_rate"):  # its outputs are values, and not chances
            return super().sampling(seed)
        return ModelPolicy(self.model, seed)

    def __deepcopy__(self, memo: object) -> "ModelPolicy":
        return ModelPolicy(self.model, self._seed)  # the model holds no episode, and may not copy

    def check(self, game: GameSpec, space: gym.Space[Any] | None = None) -> None:
        given = game.observation_space() if space is None else space
        check_space(getattr(self.model, "observation_space", None), given)
        if hasattr(self.model, "get_env"):
            from revealgym.policies.foreign.held_wrappers import check_training  # slow to import

            check_training(self.model, game)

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
    if hasattr(source, "get_env") and getattr(source, "env", None) is not None:
        from revealgym.policies.foreign.held_wrappers import behind_its_wrappers  # slow to import

        return behind_its_wrappers(ModelPolicy(source), source.get_env())
    if hasattr(source, "predict"):
        return ModelPolicy(source)
    if callable(source):
        return FunctionPolicy(source)
    raise RevealError(
        "a policy is a Policy, a Stable-Baselines3 model or a function from observations to "
        f"actions, not {source!r}"
    )
