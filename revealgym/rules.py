"""The rules of a game: its size, its order and its reward. `Episodes` plays by them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from revealgym.actions import COMMIT, FIRST_PATCH, WAIT
from revealgym.errors import RevealError, check_integer
from revealgym.orders import Order
from revealgym.rewards import Numbers, PixelsLeft, Reward

__all__ = ["COMMIT", "FIRST_PATCH", "WAIT", "Rules", "predict"]


@dataclass(frozen=True)
class Rules:
    """The size of a game, and what follows from it. Methods take numbers or arrays alike."""

    height: int
    width: int
    classes: int
    pixels_per_step: int = 1
    order: Order = field(default=Order(0, 0), kw_only=True)
    scoring: Reward = field(default=PixelsLeft(), kw_only=True)
    patches: int = field(default=0, kw_only=True)  # that the agent may choose from
    deadline: int | None = field(default=None, kw_only=True)  # the most pixels that may show
    steps: int | None = field(default=None, kw_only=True)  # evenly spaced, if given

    def __post_init__(self) -> None:
        if not self.order.height:
            object.__setattr__(self, "order", Order(self.height, self.width))
        self.scoring.check(self.classes, self.pixels)
        if self.deadline is not None:
            object.__setattr__(self, "deadline", check_integer("deadline", self.deadline, 0))
        if self.last_step == 0:
            raise RevealError(
                f"a deadline of {self.deadline} allows no step, which can reveal "
                f"{self.order.sizes.max() if self.patches else self.untimed[1]}: raise it"
            )

    @cached_property
    def pixels(self) -> int:
        return self.height * self.width

    @property
    def actions(self) -> int:
        """How many actions there are."""
        return FIRST_PATCH + self.patches

    @cached_property
    def untimed(self) -> np.ndarray:
        """Visible pixels after each wait, with no deadline. The last step may be partial."""
        if self.patches:
            return np.append(0, self.order.sizes[self.order.units].cumsum())
        if self.steps:
            return even_steps(self.pixels, self.steps)
        return np.append(np.arange(0, self.pixels, self.pixels_per_step), self.pixels)

    @cached_property
    def last_step(self) -> int:
        """The wait that reveals the last unit, or the last that the deadline allows."""
        if self.deadline is None:
            return len(self.untimed) - 1
        strides = np.diff(self.untimed)
        if self.patches:  # the agent may pick any masked patch, so the largest must fit
            strides = np.maximum.accumulate(strides[::-1])[::-1]
        return int(np.append(self.untimed[:-1] + strides > self.deadline, True).argmax())

    @cached_property
    def revealed(self) -> np.ndarray:
        """Visible pixels after each wait, shape (last_step + 1,)."""
        return self.untimed[: self.last_step + 1]

    def step_at(self, revealed: Numbers) -> Numbers:
        """The first step that shows this many pixels."""
        if self.patches or self.steps:
            return self.untimed.searchsorted(revealed)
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

    def per_trace(
        self, work: Callable[[np.ndarray, Numbers], np.ndarray], traces: np.ndarray
    ) -> np.ndarray:
        """`answer`, `worth` or `risk` at each step of some traces, a few of them at a time."""
        if traces.ndim == 2:
            return work(traces[:, : self.classes], self.revealed)
        size = max(2**18 // traces[0].size, 1)
        parts = np.split(traces[..., : self.classes], range(size, len(traces), size))
        return np.concatenate([work(part, self.revealed) for part in parts])

    def pay(self, label: Numbers, answer: Numbers, seen: Numbers) -> Numbers:
        return self.scoring.pay(label, answer, seen, self.pixels)

    def pay_if(self, right: bool, seen: Numbers) -> Numbers:
        """The pay of a right or a wrong answer; where that depends on the class, the mean."""
        if self.scoring.answers_top:
            return self.pay(label=0, answer=0 if right else 1, seen=seen)
        label, answer = np.nonzero(np.eye(self.classes, dtype=bool) == right)
        paid = self.pay(label, answer, np.asarray(seen)[..., None])
        return np.broadcast_to(paid, (*np.shape(seen), len(label))).mean(-1)

    def worth(self, probabilities: np.ndarray, seen: Numbers) -> np.ndarray:
        """The pay to expect from answering now."""
        return self.scoring.worth(probabilities, seen, self.pixels)

    def reward(self, correct: Numbers, step: Numbers) -> Numbers:
        """`pay` at `step`, given only whether the answer is right."""
        if not self.scoring.answers_top:
            raise RevealError("this reward depends on the classes: use pay(label, answer, seen)")
        seen = self.revealed[step]
        return correct * self.pay_if(True, seen) + (1 - correct) * self.pay_if(False, seen)

    @cached_property
    def scale(self) -> float:
        """The size of the stakes, which learners divide their rewards by."""
        best = self.pay_if(True, 0)
        others = self.pay_if(False, 0), self.pay_if(True, self.pixels // 2)
        return float(max(abs(best - other) for other in others)) or 1.0

    def risk(self, probabilities: np.ndarray, seen: Numbers) -> np.ndarray:
        """What answering now is expected to lose against a right answer, over `scale`."""
        return ((self.pay_if(True, seen) - self.worth(probabilities, seen)) / self.scale).astype(
            np.float32
        )


def even_steps(total: int, steps: int) -> np.ndarray:
    """How much shows after each of `steps` steps, from 0. A short input gets fewer."""
    return np.unique(-(-np.arange(steps + 1) * total // steps))


def predict(probabilities: np.ndarray) -> np.ndarray:
    """The top class along the last axis. Ties go to the lowest index."""
    return probabilities.argmax(-1)
