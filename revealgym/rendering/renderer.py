"""Gymnasium's render modes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from revealgym.errors import check_choice
from revealgym.rendering.scene import Scene
from revealgym.rendering.text import draw_text

if TYPE_CHECKING:
    from revealgym.rendering.window import Window

RENDER_METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "human", "ansi"], "render_fps": 30}


class Renderer:
    def __init__(self, mode: str | None) -> None:
        if mode is not None:
            check_choice("render_mode", mode, RENDER_METADATA["render_modes"])
        self._mode = mode
        self._window: Window | None = None

    def render(self, scene_now: Callable[[], Scene]) -> np.ndarray | str | None:
        if self._mode is None:
            gym.logger.warn("render() needs a render_mode: pass one when you make the environment")
            return None
        scene = scene_now()
        if self._mode == "ansi":
            return draw_text(scene)
        from revealgym.rendering.picture import draw_picture  # Pillow is slow to import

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
