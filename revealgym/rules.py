"""The rules of the game. Each function takes Python numbers or NumPy arrays alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from revealgym.errors import RevealError

WAIT, COMMIT = 0, 1


@dataclass(frozen=True)
class Rules:
    """The size of a game, and what follows from it."""

    height: int
    width: int
    classes: int
    pixels_per_step: int = 1

    @cached_property
    def pixels(self) -> int:
        return self.height * self.width

    @cached_property
    def last_step(self) -> int:
        return self.step_at(self.pixels)

    @cached_property
    def revealed(self) -> np.ndarray:
        """Visible pixels after each step, shape (last_step + 1,). The last step may be partial."""
        return np.minimum(np.arange(self.last_step + 1) * self.pixels_per_step, self.pixels)

    def step_at(self, revealed: Any) -> Any:
        """The first step that shows this many pixels."""
        return -(-revealed // self.pixels_per_step)

    def advance(self, step: Any, action: Any) -> tuple[Any, Any]:
        """The step after `action`, and whether the episode has ended."""
        step = step + (action == WAIT)
        return step, (action == COMMIT) | (step == self.last_step)

    def reward(self, correct: Any, step: Any) -> Any:
        """The pay for ending at `step`: the masked pixels if the answer is right, else 0."""
        return correct * (self.pixels - self.revealed[step])

    def visible(self, step: Any) -> np.ndarray:
        """Which pixels show at `step`, shape (..., height, width)."""
        order = np.arange(self.pixels).reshape(self.height, self.width)
        return order < self.revealed[step][..., None, None]


def predict(probabilities: np.ndarray) -> np.ndarray:
    """The top class along the last axis. Ties go to the lowest index."""
    return probabilities.argmax(-1)


def check_actions(actions: Any, shape: tuple[int, ...]) -> np.ndarray:
    actions = np.asarray(actions)
    if actions.shape != shape:
        raise RevealError(f"expected actions of shape {shape}, not {actions.shape}")
    if actions.dtype.kind not in "biu":
        raise RevealError(f"an action is the integer 0 (wait) or 1 (commit), not {actions.dtype}")
    if np.count_nonzero(actions >> 1):
        wrong = actions[actions >> 1 != 0][0]
        raise RevealError(f"an action is 0 (wait) or 1 (commit), not {wrong}")
    return actions
