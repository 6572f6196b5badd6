"""The native Gymnasium vector environment."""

from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from revealgym.config import GameConfig, check_reset_options
from revealgym.episodes import Info, pick, put
from revealgym.errors import RevealError, check_integer
from revealgym.game import Game
from revealgym.rendering import RENDER_METADATA, Renderer
from revealgym.rendering.scene import scene_in
from revealgym.spec import Observations
from revealgym.state import ALL


class RevealVectorEnv(VectorEnv[Any, Any, Any]):
    """Many copies of `RevealEnv`, stepped as array operations.

    All copies draw their examples from one random generator.

    Args:
        num_envs: The number of copies.
        autoreset_mode: "NextStep", "SameStep" or "Disabled", as in Gymnasium.
        render_mode: "rgb_array", "ansi", "human" or None.
        max_episode_steps: Truncate each episode after this many steps.
        **keywords: The keywords of the game, which `revealgym.game.Game` lists.
    """

    metadata = RENDER_METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        self._renderer = Renderer(render_mode)  # first, as Gymnasium 1.2 closes a half-made one
        self.game = Game(GameConfig.of(keywords, caller=RevealVectorEnv))
        self.rules = self.game.rules
        self._episodes = self.game.episodes(num_envs)
        self.num_envs = num_envs
        self.render_mode = render_mode
        self.max_episode_steps = (
            None
            if max_episode_steps in (None, -1)
            else check_integer("max_episode_steps", max_episode_steps, 1)
        )
        self._done = np.zeros(num_envs, bool)  # terminated or truncated, and not yet restarted
        self._everyone = np.ones(num_envs, bool)
        self.autoreset_mode = _as_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = self.game.observation_space()
        self.single_action_space = spaces.Discrete(self.rules.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Info]:
        """Options: `index`, one for all copies or one each; `reset_mask`, which copies to reset."""
        if isinstance(seed, list | tuple):
            if len(seed) != self.num_envs:
                raise RevealError(
                    f"a list of seeds needs one for each of {self.num_envs} copies, not {len(seed)}"
                )
            given = [value for value in seed if value is not None]
            seed = int(np.random.SeedSequence(given).generate_state(1)[0]) if given else None
        super().reset(seed=seed)
        options = options or {}
        episodes = self._episodes
        check_reset_options(options, ["index", "reset_mask"])
        mask = np.asarray(options.get("reset_mask", self._everyone))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise RevealError(f"reset_mask must be a boolean array of shape ({self.num_envs},)")
        if not episodes.started and not mask.all():
            raise ResetNeeded("the first reset() must reset every copy")
        episodes.restart(mask.nonzero()[0], self.np_random, options.get("index"))
        self._done = self._done & ~mask
        self._show()
        return episodes.observe(), _with_masks(episodes.outcome()[1], mask)

    def step(self, actions: Any) -> tuple[Observations, np.ndarray, np.ndarray, np.ndarray, Info]:
        episodes = self._episodes
        to_restart = self._done.nonzero()[0]
        if len(to_restart) and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(
                f"the episode of copy {to_restart[0]} has ended: "
                'call reset(options={"reset_mask": terminated}) before the next step()'
            )
        episodes.step(actions)
        if len(to_restart):
            episodes.restart(to_restart, self.np_random)
        observations = episodes.observe()
        (rewards, info) = episodes.outcome()
        terminated = episodes.state.ended.copy()
        truncated = ~self._everyone
        final = {}
        if self.max_episode_steps:  # as under TimeLimit, where a commit is a step too
            committed = terminated & self.rules.stops(np.ravel(actions))
            truncated = episodes.state.step + committed >= self.max_episode_steps
        self._done = terminated | truncated
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._done.any():
            final = self._restart_now(self._done, observations, info)
            self._done = np.zeros(self.num_envs, bool)
        self._show()
        info = _with_masks(info, self._everyone) | final
        return observations, rewards, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """(num_envs, actions), False for the units that show already."""
        return self._episodes.state.legal(ALL).astype(bool)

    def render(self) -> Any:
        """One frame for each copy. The "human" window shows the first copy."""
        scenes = [
            partial(scene_in, self.game, self._episodes, slot) for slot in range(self.num_envs)
        ]
        if self.render_mode in (None, "human"):
            return self._renderer.render(scenes[0])
        return tuple(map(self._renderer.render, scenes))

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _restart_now(self, ended: np.ndarray, observations: Observations, info: Info) -> Info:
        """Put new episodes into `observations` and `info`, and return what they replace."""
        slots = ended.nonzero()[0]
        final_obs = np.full(self.num_envs, None, object)
        for slot in slots.tolist():
            final_obs[slot] = pick(observations, slot)
        final_info = _with_masks({key: (values.T * ended).T for key, values in info.items()}, ended)
        self._episodes.restart(slots, self.np_random)
        put(observations, slots, self._episodes.observe(slots))
        put(info, slots, self._episodes.outcome(slots)[1])
        return _with_masks({"final_obs": final_obs, "final_info": final_info}, ended)


def _with_masks(info: Info, mask: np.ndarray) -> Info:
    return info | {"_" + key: mask.copy() for key in info}


def _as_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError as error:
        choices = ", ".join(choice.value for choice in AutoresetMode)
        raise RevealError(f"unknown autoreset_mode {mode!r}: choose from {choices}") from error
