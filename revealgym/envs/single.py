"""The single Gymnasium environment."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from revealgym.actions import COMMIT, check_actions
from revealgym.episodes import NO_LABEL, Info, info_of
from revealgym.errors import check_integer
from revealgym.game import Game, Observations
from revealgym.rendering import RENDER_METADATA, Renderer
from revealgym.rendering.scene import Moment, Scene, scene_of


class RevealEnv(gym.Env[Any, Any]):
    """An image appears in raster order, and the agent decides when a classifier has seen enough.

    Actions: 0 waits, which reveals the next pixel or row. 1 commits to the classifier's top class.

    Observation: the class probabilities and six features (see `revealgym.observations`).

    Reward: a right commit pays the number of pixels still masked. All else pays 0.

    End: a commit, or the wait that reveals the last pixel. An episode is never truncated.

    Info: `index`, `revealed`, `prediction`, `label` (-1 until the end) and `is_success`.

    The keywords are those of `revealgym.game.Game`, and `render_mode`.

    For speed, `step` repeats `Episodes.step` on Python numbers. Read that one first.
    """

    metadata = RENDER_METADATA

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        self.game = Game(**keywords)
        self.rules = self.game.rules
        self.observation_space = self.game.observation_space()
        self.action_space = gym.spaces.Discrete(self.rules.actions)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self._revealed = self.rules.revealed.tolist()
        self._index, self._step, self._ended = -1, 0, True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Info]:
        """Start on the image `options["index"]`, or else on a random one."""
        super().reset(seed=seed)
        game, chosen = self.game, (options or {}).get("index")
        if chosen is None:
            index = int(self.np_random.integers(len(game)))
        else:
            index = check_integer("index", np.asarray(chosen).tolist(), 0, len(game) - 1)
        if not game.store.ready[index]:
            game.store.ensure(self._likely_next(index, in_order=chosen is not None))
        self._trace = game.store.observations[index]
        self._predictions = game.store.predictions[index].tolist()
        self._index, self._step, self._ended = index, 0, False
        return self._report()

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, Info]:
        if self._ended:
            raise ResetNeeded(
                "call reset() before step()"
                if self._index < 0
                else "the episode has ended: call reset() before the next step()"
            )
        if not (isinstance(action, (int, np.integer)) and 0 <= action <= 1):
            action = check_actions(action, (), self.rules.actions)
        if action == COMMIT:
            self._ended = True
        else:
            self._step += 1
            self._ended = self._step == self.rules.last_step
        observation, info = self._report()
        if not self._ended:
            return observation, 0.0, False, False, info
        reward = self.rules.pay(info["label"], info["prediction"], info["revealed"])
        return observation, float(reward), True, False, info

    def render(self) -> Any:
        return self._renderer.render(self._scene)

    def close(self) -> None:
        self._renderer.close()

    def _scene(self) -> Scene:
        if self._index < 0:
            raise ResetNeeded("call reset() before render()")
        game, step = self.game, self._step
        moment = Moment(self._index, self._trace[step], self.rules.visible(step), self._ended)
        return scene_of(game, moment)

    def _report(self) -> tuple[Observations, Info]:
        game, index, step = self.game, self._index, self._step
        observation = self._trace[step].copy()
        if game.observation == "image":
            observation = game.dress(observation, game.images[index], self.rules.visible(step))
        if self.render_mode == "human":
            self.render()
        label = game.labels.item(index) if self._ended else NO_LABEL
        return observation, info_of(index, self._revealed[step], self._predictions[step], label)

    def _likely_next(self, index: int, in_order: bool) -> np.ndarray:
        """`index` and the images that later resets will want, to fill one classifier pass."""
        size, batch = len(self.game), self.game.classifier.batch
        if in_order:
            later = np.arange(index + 1, index + 4 * batch) % size
        else:
            later = copy.deepcopy(self.np_random).integers(size, size=4 * batch)
        return np.append(index, later[~self.game.store.ready[later]][: batch - 1])
