"""The single Gymnasium environment."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from revealgym.errors import check_integer
from revealgym.game import Game
from revealgym.rendering import RENDER_METADATA, Renderer
from revealgym.rules import check_actions


class RevealEnv(gym.Env[Any, Any]):
    """An image appears in raster order, and the agent decides when a classifier has seen enough.

    Actions: 0 waits, which reveals the next pixel or row. 1 commits to the classifier's top class.

    Observation: the class probabilities and six features (see `revealgym.observations`).

    Reward: a right commit pays the number of pixels still masked. All else pays 0.

    End: a commit, or the wait that reveals the last pixel. An episode is never truncated.

    Info: `index`, `revealed`, `prediction`, `label` (-1 until the end) and `is_success`.

    The keywords are those of `revealgym.game.Game`, and `render_mode`.
    """

    metadata = RENDER_METADATA

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        self.game = Game(**keywords)
        self.rules = self.game.rules
        self.observation_space = self.game.observation_space()
        self.action_space = gym.spaces.Discrete(2)
        self.render_mode = render_mode
        self._renderer = Renderer(self.game, render_mode)
        self._revealed = self.rules.revealed.tolist()
        self._index, self._step, self._ended = -1, 0, True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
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

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._ended:
            raise ResetNeeded(
                "call reset() before step()"
                if self._index < 0
                else "the episode has ended: call reset() before the next step()"
            )
        if not (isinstance(action, (int, np.integer)) and 0 <= action <= 1):
            action = check_actions(action, ())
        self._step, self._ended = self.rules.advance(self._step, int(action))
        observation, info = self._report()
        reward = float(self.rules.reward(info["is_success"], self._step)) if self._ended else 0.0
        return observation, reward, self._ended, False, info

    def render(self) -> Any:
        return self._renderer.render(self._index, self._step, self._ended)

    def close(self) -> None:
        self._renderer.close()

    def _report(self) -> tuple[Any, dict[str, Any]]:
        step, prediction = self._step, self._predictions[self._step]
        label = int(self.game.labels[self._index]) if self._ended else -1
        observation = self._trace[step].copy()
        if self.game.observation == "image":
            observation = self.game.dress(observation, self.game.images[self._index], step)
        if self.render_mode == "human":
            self.render()
        return observation, {
            "index": self._index,
            "revealed": self._revealed[step],
            "prediction": prediction,
            "label": label,
            "is_success": prediction == label,
        }

    def _likely_next(self, index: int, in_order: bool) -> np.ndarray:
        """`index` and the images that later resets will want, to fill one classifier pass."""
        size, batch = len(self.game), self.game.classifier.batch
        if in_order:
            later = np.arange(index + 1, index + 4 * batch) % size
        else:
            later = copy.deepcopy(self.np_random).integers(size, size=4 * batch)
        return np.append(index, later[~self.game.store.ready[later]][: batch - 1])
