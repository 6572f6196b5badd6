"""The rules of a game: its units and their prices, its deadline and its reward."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from revealgym._support.files import sha256
from revealgym.actions import COMMIT, FIRST_PATCH, WAIT
from revealgym.errors import RevealError, check_integer, check_number
from revealgym.rewards import Numbers, PixelsLeft, Reward
from revealgym.units import Units

__all__ = ["COMMIT", "FIRST_PATCH", "WAIT", "Rules", "predict"]

FEATURES = 6  # at the end of an observation


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What a game allows and pays. Get them from `game.rules` or `env.unwrapped.rules`.

    `total` is the price of a whole example, `picks` the number of units to pick from, and `actions`
    the size of the action space. In the methods, `seen` is the price paid so far.

    Args:
        units: The pixels, patches, steps or columns, with their prices and their order.
        classes: The number of classes, K.
        reward: What an ending pays.
        deadline: The most that may be paid, if there is a limit.
        agent_answers: Whether an action may name the class.
    """

    units: Units
    classes: int
    reward: Reward = field(default=PixelsLeft())
    deadline: float | None = None  # the most that may be paid
    agent_answers: bool = False  # whether an action may name the class

    def __post_init__(self) -> None:
        self.reward.check(self.classes, self.total)
        if self.deadline is not None:
            check = check_integer if self.has_whole_prices else check_number
            object.__setattr__(self, "deadline", check("deadline", self.deadline, 0))
        if self.has_budget:
            object.__setattr__(self, "units", self.units.within(self.is_late))
        if self.last_step == 0:
            raise RevealError(
                f"a deadline of {self.deadline} allows no step, as the first takes "
                f"{self._next_price[0]:g}: raise it to that"
            )

    @cached_property
    def total(self) -> Numbers:
        """The price of a whole example."""
        return np.append(0, self.units.prices.cumsum()).item(-1)

    @cached_property
    def has_whole_prices(self) -> bool:
        return self.units.prices.dtype.kind == "i"

    @cached_property
    def picks(self) -> int:
        """How many units the agent may pick from: all of them, or none."""
        return len(self.units.prices) if self.units.may_pick else 0

    @cached_property
    def has_budget(self) -> bool:
        """Whether the deadline masks the units that it cannot pay for."""
        return self.units.masks_unaffordable and self.deadline is not None

    def stops(self, actions: np.ndarray) -> np.ndarray:
        """Whether each action ends its episode with an answer."""
        return (actions == COMMIT) | (actions >= self.first_answer)

    def weighed(self, probabilities: np.ndarray) -> np.ndarray:
        """The probabilities, each weighted by what a mistake on that class costs."""
        if self.reward.answers_top:
            return probabilities
        weighted = probabilities * self.stakes.astype(np.float32)
        return weighted / weighted.sum(-1, keepdims=True)

    @cached_property
    def stakes(self) -> np.ndarray:
        """For each class, what a wrong answer loses on average against the right one."""
        paid = self._pay_matrix(self.untimed[0])
        losses = (paid.diagonal() - paid.mean(1)) * self.classes / (self.classes - 1)
        return np.maximum(losses, 1e-9 * max(losses.max(), 1e-9))

    def worst_loss(self, seen: Numbers) -> float:
        """The most that a wrong answer loses against the right one, after paying this much."""
        paid = self._pay_matrix(seen)
        return float((paid.diagonal() - paid.min(1)).max())

    def _pay_matrix(self, seen: Numbers) -> np.ndarray:
        """By the label, and then by the answer."""
        classes = np.arange(self.classes)
        return np.broadcast_to(self.pay(classes[:, None], classes, seen), (self.classes,) * 2)

    def can_pick(self, hidden: np.ndarray) -> np.ndarray:
        """Which of the hidden units (..., units) the agent may still pick."""
        if not self.has_budget:
            return hidden
        prices = self.units.prices
        if self._has_one_price:  # far quicker on a wide table
            shown = self.picks - np.count_nonzero(hidden, -1, keepdims=True)
            return hidden & ~self.is_late((shown + 1) * prices[0])
        return hidden & ~self.is_late((~hidden @ prices)[..., None] + prices)

    @cached_property
    def _has_one_price(self) -> bool:
        return not np.ptp(self.units.prices)

    @cached_property
    def actions(self) -> int:
        """How many actions there are."""
        return self.first_answer + (self.classes if self.agent_answers else 0)

    @cached_property
    def observation_size(self) -> int:
        """The probabilities, the mask of units to pick and the features, without any values."""
        return self.classes + self.picks + FEATURES

    @cached_property
    def first_answer(self) -> int:
        """With `agent_answers`, action `first_answer + k` ends the episode with class k."""
        return FIRST_PATCH + self.picks

    @cached_property
    def untimed(self) -> np.ndarray:
        """The price paid after each wait, with no deadline."""
        return np.append(0, self.units.prices[self.units.order].cumsum())

    @cached_property
    def last_step(self) -> int:
        """The wait that reveals the last unit, or the last that the deadline allows."""
        return int(np.append(self.is_late(self.untimed[:-1] + self._next_price), True).argmax())

    @property
    def _next_price(self) -> np.ndarray:
        """The price that must fit in the deadline for the episode to go on, after each wait."""
        prices = self.units.prices[self.units.order]
        extreme = np.minimum if self.has_budget else np.maximum
        return extreme.accumulate(prices[::-1])[::-1] if self.picks else prices

    def is_late(self, seen: Numbers) -> Numbers:
        """Whether paying this much passes the deadline. 0.1 and 0.2 do not pass 0.3."""
        return seen > (np.inf if self.deadline is None else self.deadline * (1 + 1e-12))

    @cached_property
    def revealed(self) -> np.ndarray:
        """The price paid after each wait, shape (last_step + 1,)."""
        return self.untimed[: self.last_step + 1]

    def seen_at(self, fraction: np.ndarray) -> np.ndarray:
        """The price that is this share of the total."""
        seen = fraction * self.total
        return np.rint(seen).astype(np.int64) if self.has_whole_prices else seen

    @cached_property
    def slack(self) -> float:
        """The share by which `seen_at` can be off, since observations are float32."""
        return 0 if self.has_whole_prices else 1e-6

    def step_at(self, seen: Numbers) -> Numbers:
        """The first wait after which this much is paid."""
        return self.untimed.searchsorted(seen * (1 - self.slack))

    def along_line(self, seen: Numbers) -> Numbers:
        """The share of the current line that shows."""
        return seen % line / line if (line := self.units.line) else 0

    @cached_property
    def reward_sha256(self) -> str:
        """For a user's own reward, the hash of what it pays at this game's steps."""
        if self.reward.to_json(self.classes, self.total)["kind"] != "own":
            return ""
        seen = self.untimed
        if self.picks:  # other paths pay other sums
            seen = np.union1d(seen, self.seen_at(np.linspace(0, 1, 257)))
        answers = np.arange(self.classes)[:, None]
        shape = (self.classes, len(seen))
        pays = (
            np.broadcast_to(self.pay(label, answers, seen), shape) for label in answers[:, :, None]
        )
        return sha256(*(sha256(each.astype(np.float32)).encode() for each in pays))[:16]

    def answer(self, probabilities: np.ndarray, seen: Numbers) -> np.ndarray:
        return self.reward.answer(probabilities, seen, self.total)

    def per_trace(
        self, work: Callable[[np.ndarray, Numbers], np.ndarray], traces: np.ndarray
    ) -> np.ndarray:
        """`answer`, `expected_reward` or `risk` at each step of some traces, a few at a time."""
        if traces.ndim == 2:
            return work(traces[:, : self.classes], self.revealed)
        size = max(2**18 // (traces.shape[1] * traces.shape[2]), 1)
        parts = np.split(traces[..., : self.classes], range(size, len(traces), size))
        return np.concatenate([work(part, self.revealed) for part in parts])

    def pay(self, label: Numbers, answer: Numbers, seen: Numbers) -> Numbers:
        return self.reward.pay(label, answer, seen, self.total)

    def pay_if(self, right: bool, seen: Numbers) -> Numbers:
        """The pay of a right or a wrong answer; where that depends on the class, the mean."""
        if self.reward.answers_top:
            return self.pay(label=0, answer=0 if right else 1, seen=seen)
        label, answer = np.nonzero(np.eye(self.classes, dtype=bool) == right)
        paid = self.pay(label, answer, np.asarray(seen)[..., None])
        return np.broadcast_to(paid, (*np.shape(seen), len(label))).mean(-1)

    def expected_reward(self, probabilities: np.ndarray, seen: Numbers) -> np.ndarray:
        """The pay to expect from answering now."""
        return self.reward.expected_reward(probabilities, seen, self.total)

    @cached_property
    def scale(self) -> float:
        """The size of the stakes, which learners divide their rewards by."""
        best = self.pay_if(True, 0)
        half = self.total // 2 if self.has_whole_prices else self.total / 2
        others = self.pay_if(False, 0), self.pay_if(True, half)
        return float(max(abs(best - other) for other in others)) or 1.0

    def expected_cost(self, probabilities: np.ndarray, seen: Numbers) -> np.ndarray:
        """What answering now is expected to lose against knowing the class."""
        classes = np.arange(self.classes)
        if_known = probabilities * self.pay(classes, classes, np.asarray(seen)[..., None])
        return if_known.sum(-1) - self.expected_reward(probabilities, seen)

    def risk(self, probabilities: np.ndarray, seen: Numbers) -> np.ndarray:
        """What answering now is expected to lose against a right answer, over `scale`."""
        return (
            (self.pay_if(True, seen) - self.expected_reward(probabilities, seen)) / self.scale
        ).astype(np.float32)


def predict(probabilities: np.ndarray) -> np.ndarray:
    """The top class along the last axis. Ties go to the lowest index."""
    return probabilities.argmax(-1)
