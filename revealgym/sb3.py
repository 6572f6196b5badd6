"""The native Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from revealgym._support.formats import Json
from revealgym.config import GameConfig, check_reset_options
from revealgym.episodes import NO_LABEL, Info, info_of, pick, put
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.rendering import RENDER_METADATA, Renderer
from revealgym.rendering.scene import scene_in
from revealgym.spec import Observations
from revealgym.state import ALL


class RevealVecEnv(VecEnv):
    """Many copies of `RevealEnv` as a Stable-Baselines3 `VecEnv`, stepped as array operations.

    An ending step's info also has `terminal_observation`. Wrap it in `VecMonitor` for episode logs.

    Args:
        game: The game to play.
        n_envs: The number of copies.
        render_mode: "rgb_array", "ansi", "human" or None.
    """

    def __init__(self, game: Game, n_envs: int, render_mode: str | None = None) -> None:
        self.game = game
        self.rules = game.rules
        self.render_mode = render_mode
        self._episodes = game.episodes(n_envs)
        self._renderer = Renderer(render_mode)
        self._random = np.random.default_rng()
        self._infos: list[Info] = [{} for _ in range(n_envs)]
        self._attributes: list[dict[str, Any]] = [{} for _ in range(n_envs)]
        named = gym.spec(game.env_id)
        self.spec = replace(named, kwargs=vars(game.config))
        self._predictions = np.zeros(n_envs, np.int64)
        super().__init__(n_envs, game.observation_space(), spaces.Discrete(game.rules.actions))
        self.metadata = dict(RENDER_METADATA)

    @property
    def game_signature(self) -> Json:
        """What a model that holds this environment was trained on."""
        return self.game.provenance

    def reset(self) -> Observations:
        """Honours `seed()`, and an `index` given through `set_options()`."""
        if self._seeds[0] is not None:
            self._random = np.random.default_rng(self._seeds[0])
        for options in self._options:
            check_reset_options(options, ["index"])
        drawn = self._random.integers(len(self.game), size=self.num_envs)
        chosen = [given.get("index", i) for given, i in zip(self._options, drawn, strict=True)]
        self._reset_seeds()
        self._reset_options()
        self._episodes.restart(np.arange(self.num_envs), self._random, chosen)
        self._note_first_infos(np.arange(self.num_envs))
        return self._episodes.observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        episodes = self._episodes
        episodes.step(self._actions)
        observations = episodes.observe()
        rewards = np.zeros(self.num_envs, np.float32)
        infos = self._next_infos()
        dones = episodes.state.ended.copy()
        slots = dones.nonzero()[0]
        if len(slots):
            for slot in slots.tolist():
                info = infos[slot]
                seen = info["revealed"]
                answer = info["prediction"]
                label = self.game.labels.item(info["index"])
                info |= info_of(info["index"], seen, answer, label)
                info["terminal_observation"] = pick(observations, slot)
                rewards[slot] = self.rules.pay(label, answer, seen)
            episodes.restart(slots, self._random)
            put(observations, slots, episodes.observe(slots))
            self._note_first_infos(slots)
        if self.render_mode == "human":
            self.render()
        return observations, rewards, dones, infos

    def action_masks(self) -> np.ndarray:
        """(n_envs, actions), False for the units that show already."""
        return self._episodes.state.legal(ALL).astype(bool)

    def get_images(self) -> Sequence[Any]:
        return [self._frame(slot) for slot in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """All copies tiled for "rgb_array", and the first copy for "human" and "ansi"."""
        return self._frame(0) if self.render_mode in ("human", "ansi") else super().render(mode)

    def close(self) -> None:
        self._renderer.close()

    # The copies are slots of one object, so they share its game. Only new attributes can differ.
    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        own = [self._attributes[slot] for slot in self._get_indices(indices)]
        return [each[attr_name] if attr_name in each else getattr(self, attr_name) for each in own]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if hasattr(self, attr_name) or attr_name in self.game.keywords:
            raise RevealError(f"{attr_name} cannot change in a running game: make a new VecEnv")
        for slot in self._get_indices(indices):
            self._attributes[slot][attr_name] = value

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "get_wrapper_attr":
            return self.get_attr(args[0], indices)
        if method_name == "has_wrapper_attr":
            return [
                hasattr(self, args[0]) or args[0] in self._attributes[i]
                for i in self._get_indices(indices)
            ]
        if method_name == "render":
            return [self._frame(slot) for slot in self._get_indices(indices)]
        if method_name == "action_masks":
            return list(self.action_masks()[list(self._get_indices(indices))])
        raise AttributeError(f"the copies of a native VecEnv have no method {method_name!r}")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _next_infos(self) -> list[Info]:
        """Most of a step's time goes into these dicts, so kept ones are updated and then copied."""
        kept = self._infos
        predictions = self._episodes.answers()
        for info, seen in zip(kept, self._episodes.state.seen.tolist(), strict=True):
            info["revealed"] = seen
        for slot in (predictions != self._predictions).nonzero()[0].tolist():
            kept[slot]["prediction"] = predictions.item(slot)
        self._predictions = predictions
        for key, values in self._episodes.state.info(ALL).items():
            for info, value in zip(kept, values, strict=True):
                info[key] = value
        return list(map(dict.copy, kept))

    def _note_first_infos(self, slots: np.ndarray) -> None:
        self._predictions[slots] = self._episodes.answers(slots)
        added = self._episodes.state.info(slots).items()
        for row, slot in enumerate(slots.tolist()):
            index = self._episodes.state.index.item(slot)
            answer = self._predictions.item(slot)
            self._infos[slot] = info_of(index, self.rules.untimed.item(0), answer, NO_LABEL)
            for key, values in added:
                self._infos[slot][key] = values[row]
            self.reset_infos[slot] = self._infos[slot].copy()
            self._infos[slot]["TimeLimit.truncated"] = False

    def _frame(self, slot: int) -> Any:
        return self._renderer.render(lambda: scene_in(self.game, self._episodes, slot))


def make_vec_env(
    env_id: str = "PixelReveal-v0",
    n_envs: int = 1,
    seed: int | None = None,
    render_mode: str | None = None,
    **keywords: Any,
) -> RevealVecEnv:
    """Make a fast Stable-Baselines3 `VecEnv`.

    Args:
        env_id: The id of the environment, such as "RowReveal-v0".
        n_envs: The number of copies.
        seed: Seeds the choice of examples.
        render_mode: "rgb_array", "ansi", "human" or None.
        **keywords: The keywords of the game, which `revealgym.game.Game` lists.

    Returns:
        The vector environment.
    """
    venv = RevealVecEnv(Game(GameConfig.of(keywords, env_id, make_vec_env)), n_envs, render_mode)
    if seed is not None:
        venv.seed(seed)
    return venv
