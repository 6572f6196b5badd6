"""Copy a stack of Gymnasium wrappers onto another environment."""

import io
import pickle
from collections.abc import Callable
from types import ModuleType
from typing import Any

import cloudpickle
import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from revealgym._support.naming import is_module
from revealgym.data import Dataset
from revealgym.policies.interfaces import check_shape

Env = gym.Env[Any, Any]
PARTS = ("game", "rules")  # of an environment, which a wrapper may have kept for itself


class Blueprint:
    """A stack of wrappers as it is now, less those that `skips` names.

    `copy.deepcopy` would leave a lambda that reads the old environment as it is. cloudpickle copies
    closures too. Nothing here is read from a file.
    """

    def __init__(self, outer: Env, skips: Callable[[Env], bool] = lambda env: False) -> None:
        inner = outer.unwrapped
        self._space = inner.observation_space
        self._shared: list[object] = []
        self._replaced = {id(getattr(inner, name)): name for name in PARTS if hasattr(inner, name)}
        self._replaced[id(inner)] = "unwrapped"
        file = io.BytesIO()
        _Writer(file, self._key_of, skips).dump(outer)
        self._content = file.getvalue()

    def built_on(self, env: Env) -> Env:
        check_shape(self._space, env.observation_space)
        shared = self._shared

        class Reader(pickle.Unpickler):
            def persistent_load(self, key: int | str) -> object:
                return shared[key] if isinstance(key, int) else getattr(env, key)

        return Reader(io.BytesIO(self._content)).load()

    def _key_of(self, part: object) -> int | str | None:
        """Where to find a part that is not copied, or None for one that is."""
        if id(part) in self._replaced:
            return self._replaced[id(part)]
        if is_module(part) or isinstance(part, type | ModuleType | EnvSpec | Dataset):
            self._shared.append(part)
            return len(self._shared) - 1
        return None


class _Writer(cloudpickle.Pickler):
    def __init__(
        self, file: io.BytesIO, key_of: Callable[[object], object], skips: Callable[[Env], bool]
    ) -> None:
        super().__init__(file)
        self._key_of = key_of
        self._skips = skips

    def persistent_id(self, part: object) -> object:
        return self._key_of(part)

    def reducer_override(self, part: object) -> Any:
        if isinstance(part, gym.Wrapper) and self._skips(part):
            return _itself, (part.env,)
        return super().reducer_override(part)


def _itself(env: Env) -> Env:
    return env
