"""The native Stable-Baselines3 `VecEnv`."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from revealgym.envs.episodes import Episodes, pick, put
from revealgym.game import Game, make_game
from revealgym.rendering import RENDER_METADATA, Renderer


class RevealVecEnv(VecEnv):
    """`n_envs` copies of `RevealEnv` as array operations.

    An ending step's info also has `terminal_observation`. Wrap it in `VecMonitor` for episode logs.
    """

    def __init__(self, game: Game, n_envs: int, render_mode: str | None = None) -> None:
        self.game, self.rules, self.render_mode = game, game.rules, render_mode
        self._episodes = Episodes(game, n_envs)
        self._renderer = Renderer(game, render_mode)
        self._random = np.random.default_rng()
        super().__init__(n_envs, game.observation_space(), spaces.Discrete(2))
        self.metadata = dict(RENDER_METADATA)

    def reset(self) -> Any:
        """Honours `seed()`, and an `index` given through `set_options()`."""
        if self._seeds[0] is not None:
            self._random = np.random.default_rng(self._seeds[0])
        drawn = self._random.integers(len(self.game), size=self.num_envs)
        chosen = [given.get("index", i) for given, i in zip(self._options, drawn, strict=True)]
        self._reset_seeds()
        self._reset_options()
        self._episodes.restart(np.arange(self.num_envs), self._random, chosen)
        return self._episodes.observe()

    @property
    def reset_infos(self) -> list[dict[str, Any]]:
        """The first info of each running episode, worked out only for the few who ask."""
        if not self._episodes.started:
            return [{} for _ in range(self.num_envs)]
        at_start = copy.copy(self._episodes)
        at_start.step = np.zeros_like(at_start.step)
        return _one_dict_each(at_start.report()[2])

    @reset_infos.setter
    def reset_infos(self, _: list[dict[str, Any]]) -> None:
        """The base class assigns it once."""

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        episodes = self._episodes
        episodes.advance(self._actions)
        observations, rewards, info = episodes.report()
        dones, infos = episodes.ended.copy(), _one_dict_each(info)
        if len(slots := dones.nonzero()[0]):
            last_observations = pick(observations, slots)
            for row, slot in enumerate(slots.tolist()):
                infos[slot]["terminal_observation"] = pick(last_observations, row)
                infos[slot] |= {key: info[key][slot].item() for key in ("label", "is_success")}
            episodes.restart(slots, self._random)
            put(observations, slots, episodes.observe(slots))
        if self.render_mode == "human":
            self.render()
        return observations, rewards.astype(np.float32), dones, infos

    def get_images(self) -> Sequence[Any]:
        return [self._frame(slot) for slot in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """All copies tiled for "rgb_array", and the first copy for "human" and "ansi"."""
        return self._frame(0) if self.render_mode in ("human", "ansi") else super().render(mode)

    def close(self) -> None:
        self._renderer.close()

    # The copies are slots of one object, so they share its attributes and methods.
    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "render":
            return [self._frame(slot) for slot in self._get_indices(indices)]
        raise AttributeError(f"the copies of a native VecEnv have no method {method_name!r}")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _frame(self, slot: int) -> Any:
        episodes = self._episodes
        return self._renderer.render(
            episodes.index[slot], episodes.step[slot], episodes.ended[slot]
        )


def make_vec_env(
    env_id: str = "PixelReveal-v0",
    n_envs: int = 1,
    seed: int | None = None,
    render_mode: str | None = None,
    **keywords: Any,
) -> RevealVecEnv:
    """A native `VecEnv`. The keywords are the environment's."""
    venv = RevealVecEnv(make_game(env_id, **keywords), n_envs, render_mode)
    if seed is not None:
        venv.seed(seed)
    return venv


def _one_dict_each(info: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    """As for episodes that have not ended. This is most of a step's time."""
    columns = (info[key].tolist() for key in ("index", "revealed", "prediction"))
    return [
        {"index": index, "revealed": seen, "prediction": top, "label": -1, "is_success": False}
        for index, seen, top in zip(*columns, strict=True)
    ]
