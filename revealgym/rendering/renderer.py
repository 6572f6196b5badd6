"""Gymnasium's render modes."""

from typing import TYPE_CHECKING, Any

import gymnasium as gym

from revealgym.errors import check_choice
from revealgym.game import Game
from revealgym.rendering.picture import draw_picture
from revealgym.rendering.scene import scene_at
from revealgym.rendering.text import draw_text

if TYPE_CHECKING:
    from revealgym.rendering.window import Window

RENDER_METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "human", "ansi"], "render_fps": 30}


class Renderer:
    def __init__(self, game: Game, mode: str | None) -> None:
        if mode is not None:
            check_choice("render_mode", mode, RENDER_METADATA["render_modes"])
        self._game, self._mode = game, mode
        self._window: Window | None = None

    def render(self, index: Any, step: Any, ended: Any) -> Any:
        if self._mode is None:
            gym.logger.warn("render() needs a render_mode: pass one when you make the environment")
            return None
        if index < 0:
            raise gym.error.ResetNeeded("call reset() before render()")
        scene = scene_at(self._game, index, step, ended)
        if self._mode == "ansi":
            return draw_text(scene)
        frame = draw_picture(scene)
        if self._mode == "rgb_array":
            return frame
        if self._window is None:
            from revealgym.rendering.window import Window  # Matplotlib is slow to import

            self._window = Window(frame, RENDER_METADATA["render_fps"])
        self._window.show(frame)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
