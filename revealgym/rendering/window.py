"""Show frames in a window. Without a screen, Matplotlib keeps it invisible."""

import numpy as np
from matplotlib import pyplot as plt


class Window:
    def __init__(self, frame: np.ndarray, frames_per_second: int) -> None:
        self._pause = 1 / frames_per_second
        height, width, _ = frame.shape
        self._figure = plt.figure(figsize=(width / 100, height / 100), dpi=100)
        self._image = self._figure.figimage(frame)
        self._has_screen = self._figure.canvas.required_interactive_framework is not None
        if self._has_screen:
            self._figure.show()

    def show(self, frame: np.ndarray) -> None:
        self._image.set_data(frame)
        if self._has_screen:
            self._figure.canvas.draw_idle()
            self._figure.canvas.start_event_loop(self._pause)

    def close(self) -> None:
        plt.close(self._figure)
