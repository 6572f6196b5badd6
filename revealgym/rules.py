"""The rules of a game: its size, its order and its reward. `Episodes` plays by them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from revealgym.actions import COMMIT, FIRST_PATCH, WAIT
from revealgym.orders import Order
from revealgym.rewards import Numbers, PixelsLeft

__all__ = ["COMMIT", "FIRST_PATCH", "WAIT", "Rules", "predict"]


@dataclass(frozen=True)
class Rules:
    """The size of a game, and what follows from it. Methods take numbers or arrays alike."""

    height: int
    width: int
    classes: int
    pixels_per_step: int = 1
    order: Order = field(default=Order(0, 0), kw_only=True)
    scoring: PixelsLeft = field(default=PixelsLeft(), kw_only=True)
    patches: int = field(default=0, kw_only=True)  # that the agent may choose from

    def __post_init__(self) -> None:
        if not self.order.height:
            object.__setattr__(self, "order", Order(self.height, self.width))

    @cached_property
    def pixels(self) -> int:
        return self.height * self.width

    @property
    def actions(self) -> int:
        """How many actions there are."""
        return FIRST_PATCH + self.patches

    @cached_property
    def revealed(self) -> np.ndarray:
        """Visible pixels after each wait, shape (last_step + 1,). The last step may be partial."""
        if self.patches:
            return np.append(0, self.order.sizes[self.order.units].cumsum())
        return np.append(np.arange(0, self.pixels, self.pixels_per_step), self.pixels)

    @cached_property
    def last_step(self) -> int:
        return len(self.revealed) - 1

    def step_at(self, revealed: Numbers) -> Numbers:
        """The first step that shows this many pixels."""
        if self.patches:
            return self.revealed.searchsorted(revealed)
        return -(-revealed // self.pixels_per_step)

    def visible(self, step: Numbers) -> np.ndarray:
        """Which pixels show after `step` waits, shape (..., height, width)."""
        return self.order.visible(self.revealed[step])

    def advance(self, step: Numbers, action: Numbers) -> tuple[Numbers, Numbers]:
        """The step after a wait or a commit, and whether it ends. For a loop of your own."""
        step = step + (action == WAIT)
        return step, (action == COMMIT) | (step == self.last_step)

    def answer(self, probabilities: np.ndarray, seen: Numbers) -> np.ndarray:
        return self.scoring.answer(probabilities, seen, self.pixels)

    def pay(self, label: Numbers, answer: Numbers, seen: Numbers) -> Numbers:
        return self.scoring.pay(label, answer, seen, self.pixels)

    def pay_if(self, right: bool, seen: Numbers) -> Numbers:
        return self.pay(label=0, answer=0 if right else 1, seen=seen)

    def worth(self, probabilities: np.ndarray, seen: Numbers) -> np.ndarray:
        """The pay to expect from answering now."""
        return self.scoring.worth(probabilities, seen, self.pixels)

    def reward(self, correct: Numbers, step: Numbers) -> Numbers:
        """`pay` at `step`, given only whether the answer is right."""
        seen = self.revealed[step]
        return correct * self.pay_if(True, seen) + (1 - correct) * self.pay_if(False, seen)

    @cached_property
    def scale(self) -> float:
        """The size of the stakes, which learners divide their rewards by."""
        return float(self.pay_if(True, 0) - self.pay_if(False, 0))


def predict(probabilities: np.ndarray) -> np.ndarray:
    """The top class along the last axis. Ties go to the lowest index."""
    return probabilities.argmax(-1)
