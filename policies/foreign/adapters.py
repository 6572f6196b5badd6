"""Let functions, stateful objects and Stable-Baselines3 models act as policies."""

import copy
import inspect
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import gymnasium as gym
import numpy as np

from revealgym._support.naming import is_module
from revealgym.errors import RevealError
from revealgym.observations import masked_patches_of, probs_in, starts_of
from revealgym.policies.base import Policy
from revealgym.policies.foreign.normalisation import was_normalised
from revealgym.policies.interfaces import Interface
from revealgym.rules import Rules
from revealgym.spec import GameSpec, Observations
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
        actions = self.function(observations)
        if isinstance(actions, tuple) and len(actions) == 2 and np.ndim(actions[0]):
            raise RevealError(
                "the function returns a tuple: return the actions alone or, if it calls a model's "
                "predict, give the model itself"
            )
        return np.asarray(actions.cpu() if hasattr(actions, "cpu") else actions)

    def own_object(self) -> object:
        return self.function


class ModelPolicy(Policy):
    """The greedy actions of anything with Stable-Baselines3's `predict`, recurrent or not."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.trained_steps = getattr(model, "num_timesteps", None)
        self.interface = _interface_of(model)
        self.reads_images = not isinstance(self.interface.observations, gym.spaces.Box)
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self._random: np.random.Generator | None = None
        self._state = None
        network = getattr(model, "policy", model)
        # Other libraries' models may keep a state of their own.
        is_of_sb3 = type(network).__module__.startswith(("stable_baselines3.", "sb3_contrib."))
        self.memoryless = is_of_sb3 and not hasattr(network, "lstm_actor")
        if is_module(network):
            from revealgym._support.modules import weights_sha256

            self.sha256 = weights_sha256(network)

    def reset(self, rules: Rules, episodes: int) -> None:
        super().reset(rules, episodes)
        self._state = None

    def __call__(self, observations: Observations) -> np.ndarray:
        return self.decide(observations, probs_in(observations, self._rules))

    def decide(
        self, shown: Observations, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        options = {
            "episode_start": starts_of(own, self._rules),
            "deterministic": self._random is None,
        }
        if self._takes_masks and self._rules is not None:
            if legal is None:
                legal = action_mask(self.rules, masked_patches_of(own, self.rules)).astype(bool)
            known = getattr(self.interface and self.interface.actions, "n", None)
            options["action_masks"] = legal[:, :known]
        with self._seeded():
            actions, self._state = self.model.predict(shown, self._state, **options)
        return actions

    def sampling(self, seed: int) -> Policy:
        if hasattr(self.model, "exploration_rate"):  # its outputs are values, and not chances
            return super().sampling(seed)
        drawing = copy.copy(self)
        drawing._random = np.random.default_rng(seed)
        drawing.is_random = True
        return drawing

    def differences(self, game: GameSpec) -> dict[str, str]:
        """Training on longer steps is a common aid."""
        found = super().differences(game)
        return {key: text for key, text in found.items() if key not in ("pixels_per_step", "steps")}

    def own_object(self) -> object:
        return self.model

    def __deepcopy__(self, memo: object) -> "ModelPolicy":
        other = copy.copy(self)  # the model holds no episode, and may not copy
        other._random = copy.deepcopy(self._random)
        return other

    def _seeded(self) -> AbstractContextManager[None]:
        if self._random is None:
            return nullcontext()
        from revealgym._support.devices import seeded

        return seeded(int(self._random.integers(2**62)))


def _interface_of(model: Any) -> Interface:
    observations = getattr(model, "observation_space", None)
    is_normalised = was_normalised(
        observations,
        getattr(model, "_last_obs", None),
        keeps_original=getattr(model, "_last_original_obs", None) is not None,
        is_off_policy=hasattr(model, "replay_buffer"),
    )
    return Interface(observations, getattr(model, "action_space", None), False, is_normalised)


def is_plain_callable(policy: Policy) -> bool:
    """Whether it is a function or a module, which records nothing of a training."""
    return policy.own_object() is not policy and policy.interface is None


def as_policy(source: object, *, masks: bool | None = None) -> Policy:
    """Whatever can act, as a `Policy`.

    Args:
        source: A `Policy`; a Stable-Baselines3 model, which keeps the wrappers that it holds; a
            torch module from observations to logits; or a function from a batch of observations
            to a batch of actions.
        masks: Whether a torch module was trained with the game's action masks. It is needed only
            if the module asks for a unit that is masked.

    Returns:
        The policy.
    """
    if isinstance(source, Policy):
        return source
    if isinstance(source, type):
        raise RevealError(f"{source.__name__} is a class: pass an instance of it")
    if inspect.ismethod(source) and source.__name__ == "predict":
        source = source.__self__  # which also knows its wrappers and keeps its state
    if hasattr(source, "get_env") and getattr(source, "env", None) is not None:
        from revealgym.policies.foreign.held_wrappers import behind_its_wrappers  # slow to import

        return behind_its_wrappers(ModelPolicy(source), source.get_env())
    if hasattr(source, "predict"):
        return ModelPolicy(source)
    if is_module(source):
        from revealgym.policies.foreign.modules import ModulePolicy

        return ModulePolicy(source, masks)  # type: ignore[arg-type]
    if callable(source):
        return FunctionPolicy(source)
    raise RevealError(
        "a policy is a Policy, a Stable-Baselines3 model, a torch module or a function from "
        f"observations to actions, not {source!r}"
    )
