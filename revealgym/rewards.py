"""The reward: what an ending pays, and so which answer is best. No other module has a formula."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from revealgym._support.files import sha256
from revealgym.errors import RevealError, check_choice, check_number, located, some_of

Numbers = Any  # a Python number, or a NumPy array that broadcasts with the other arguments
NumberOrMatrix = Any
MOST = 1e15  # the size of a pay, whose square must fit in float32
TIE = 1e-9  # expected pays this close, as a share of their size, are equal


class Reward(ABC):
    """What an ending pays. A reward of your own needs only `pay`, and need not inherit this."""

    @abstractmethod
    def pay(self, label: Numbers, answer: Numbers, seen: Numbers, total: float) -> Numbers:
        """What an answer earns. The first three arguments are numbers or arrays that broadcast.

        Args:
            label: The true class.
            answer: The class that was answered.
            seen: The price that was paid.
            total: The price of a whole example.

        Returns:
            The reward, in the shape of those arguments.
        """

    @property
    def answers_top(self) -> bool:
        """Whether the answer is always the most probable class."""
        return False

    def expected(self, probabilities: np.ndarray, seen: Numbers, total: float) -> np.ndarray:
        """The pay to expect from each answer, (..., K), if the probabilities are true."""
        answers = np.arange(probabilities.shape[-1])
        seen = np.asarray(seen)[..., None]
        expected = np.zeros(probabilities.shape)
        for label in answers:
            expected += probabilities[..., label, None] * self.pay(label, answers, seen, total)
        return expected

    def answer(self, probabilities: np.ndarray, seen: Numbers, total: float) -> np.ndarray:
        """The class with the best expected pay. Ties go to the likelier, and then the lower."""
        if self.answers_top:
            return probabilities.argmax(-1)
        expected = self.expected(probabilities, seen, total)
        best = expected.max(-1, keepdims=True)
        return np.where(expected >= best - TIE * np.abs(best), probabilities, -1).argmax(-1)

    def expected_reward(self, probabilities: np.ndarray, seen: Numbers, total: float) -> np.ndarray:
        """The pay to expect from that answer."""
        return self.expected(probabilities, seen, total).max(-1)

    def for_classes(self, names: Sequence[str]) -> "Reward":
        """This reward, with any names of classes in it turned into their positions."""
        return self

    def check(self, classes: int, total: float) -> None:
        """Refuse a game that this reward does not fit."""
        labels = np.arange(classes)[:, None, None]
        seen = np.array([0, total // 2, total])
        try:
            paid = np.asarray(self.pay(labels, labels[:, 0], seen, total), float)
            np.broadcast_to(paid, (classes, classes, len(seen)))
        except Exception as error:
            raise RevealError(
                f"the pay(label, answer, seen, total) of the reward {self.name} must take NumPy "
                f"arrays, as np.where does and `if` does not: {located(error)}"
            ) from error
        if not np.abs(paid).max() <= MOST:
            raise RevealError(f"the reward {self.name} pays NaN or infinity, or above {MOST:g}")

    @property
    def name(self) -> str:
        return type(self).__name__

    def to_json(self, classes: int, total: float) -> dict[str, Any]:
        """What results and policies record. Code cannot be, so some of its pays stand for it."""
        label, answer = np.indices((classes, classes, 1))[:2]
        seen = np.linspace(0, total, 9).round().astype(int)
        paid = np.broadcast_to(self.pay(label, answer, seen, total), (classes, classes, len(seen)))
        return {"kind": "own", "name": self.name, "sha256": sha256(paid.astype(np.float32))[:16]}

    def describe(self, unit: str) -> str:
        """A sentence for reports."""
        return f"An ending is paid by the reward {self.name}."


class _Own(Reward):
    def __init__(self, given: Any) -> None:
        self._given = given

    def pay(self, label: Numbers, answer: Numbers, seen: Numbers, total: float) -> Numbers:
        return self._given.pay(label, answer, seen, total)

    @property
    def name(self) -> str:
        return type(self._given).__name__


@dataclass(frozen=True)
class _BuiltIn(Reward):
    """Pays `right(seen)` for a right answer, and `base(seen)` plus a number for a wrong one."""

    kind: ClassVar[str]
    error_field: ClassVar[str]  # holds a number, or a matrix indexed [label, answer]

    def __post_init__(self) -> None:
        given = getattr(self, self.error_field)
        if not isinstance(given, Mapping):  # names are checked once a game has its classes
            object.__setattr__(self, self.error_field, _number_or_matrix(self.error_field, given))

    def for_classes(self, names: Sequence[str]) -> Reward:
        given = getattr(self, self.error_field)
        if not isinstance(given, Mapping):
            return self
        matrix = np.full((len(names),) * 2, getattr(type(self), self.error_field), object)
        for label, entry in given.items():
            row = matrix[_position(self.error_field, label, names)]
            if isinstance(entry, Mapping):
                for answer, value in entry.items():
                    row[_position(self.error_field, answer, names)] = value
            else:
                row[:] = [entry] * len(names)
        return replace(self, **{self.error_field: matrix.tolist()})

    @abstractmethod
    def _right_and_base(self, seen: Numbers, total: float) -> tuple[Numbers, Numbers]: ...

    @cached_property
    def _mistakes(self) -> NumberOrMatrix:
        """What each mistake adds to the base."""
        given = getattr(self, self.error_field)
        return given if isinstance(given, float) else np.array(given)

    @cached_property
    def _is_uniform(self) -> bool:
        return isinstance(self._mistakes, float)

    @cached_property
    def _has_own_pay(self) -> bool:
        """Whether a user's subclass pays in a way that the formulas here know nothing of."""
        return type(self).pay is not _BuiltIn.pay

    @cached_property
    def answers_top(self) -> bool:
        return self._is_uniform and not self._has_own_pay

    def pay(self, label: Numbers, answer: Numbers, seen: Numbers, total: float) -> Numbers:
        right, base = self._right_and_base(seen, total)
        wrong = base + (self._mistakes if self._is_uniform else self._mistakes[label, answer])
        return np.where(label == answer, right, wrong)[()]  # a number, if given numbers

    def expected(self, probabilities: np.ndarray, seen: Numbers, total: float) -> np.ndarray:
        if self._is_uniform or self._has_own_pay:
            return super().expected(probabilities, seen, total)
        right, base = self._right_and_base(np.asarray(seen)[..., None], total)
        return probabilities @ self._mistakes + probabilities * (right - base) + base

    def expected_reward(self, probabilities: np.ndarray, seen: Numbers, total: float) -> np.ndarray:
        if not self.answers_top:
            return super().expected_reward(probabilities, seen, total)
        top = probabilities.max(-1).astype(float)
        (right, base) = self._right_and_base(seen, total)
        return top * right + (1 - top) * (base + self._mistakes)

    def check(self, classes: int, total: float) -> None:
        if self._has_own_pay:
            super().check(classes, total)
        if not self._is_uniform and (size := len(self._mistakes)) != classes:
            raise RevealError(
                f"{self.error_field} is a {size} × {size} matrix, for a game of {classes} classes"
            )

    def to_json(self, classes: int, total: float) -> dict[str, Any]:
        if type(self) not in KINDS.values():  # a user's subclass pays in its own way
            return super().to_json(classes, total)
        values = {
            field.name: np.array(getattr(self, field.name)).tolist() for field in fields(self)
        }
        return {"kind": self.kind, **values}


@dataclass(frozen=True)
class PixelsLeft(_BuiltIn):
    """With n of P pixels seen, a right answer earns P − `time_weight` × n; a wrong one, `wrong`.

    Args:
        time_weight: What each pixel that was seen takes from a right answer.
        wrong: The reward of a wrong answer, in any form that `Cost` takes for its `errors`.
    """

    time_weight: float = 1.0
    wrong: NumberOrMatrix = 0.0
    kind = "pixels-left"
    error_field = "wrong"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(
            self, "time_weight", check_number("time_weight", self.time_weight, 0, 1e9)
        )

    def _right_and_base(self, seen: Numbers, total: float) -> tuple[Numbers, Numbers]:
        return total - self.time_weight * seen, 0.0

    def describe(self, unit: str) -> str:
        if self._has_own_pay:
            return super().describe(unit)
        right = "the price not yet paid" if unit == "price" else f"the {unit} not yet seen"
        if self.time_weight != 1 and unit == "price":
            right = f"the total price, less {self.time_weight:g} × the price paid"
        elif self.time_weight != 1:
            right = f"the number of all {unit}, less {self.time_weight:g} for each one seen"
        wrong = f"{self.wrong:g}" if self.answers_top else "what a matrix gives for that mistake"
        return f"A right answer earns {right}, and a wrong one {wrong}."


@dataclass(frozen=True)
class Cost(_BuiltIn):
    """Pays minus a cost: α × `errors` for a wrong answer, plus (1 − α) × the delay.

    Args:
        alpha: The weight α of mistakes against delay, from 0 to 1.
        errors: The cost of a mistake. Give one number, or a matrix indexed [label, answer], or a
            dict by class name: {"died": 8} for any wrong answer about that class, and
            {"died": {"survived": 8}} for one mistake. What a dict leaves out costs 1.
        delay: With a share s of the input seen, "linear" is s, and "exponential" is 100 ** s.
    """

    alpha: float = 0.5
    errors: NumberOrMatrix = 1.0
    delay: str = "linear"
    kind = "cost"
    error_field = "errors"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "alpha", check_number("alpha", self.alpha, 0, 1))
        check_choice("delay", self.delay, ("linear", "exponential"))
        if not isinstance(self.errors, Mapping) and np.min(self.errors) < 0:
            raise RevealError("errors are costs, so none may be negative")

    @cached_property
    def _mistakes(self) -> NumberOrMatrix:
        return -self.alpha * (
            self.errors if isinstance(self.errors, float) else np.array(self.errors)
        )

    def _right_and_base(self, seen: Numbers, total: float) -> tuple[Numbers, Numbers]:
        delay = seen / total if self.delay == "linear" else 100 ** (seen / total)
        return ((self.alpha - 1) * delay,) * 2

    def describe(self, unit: str) -> str:
        if self._has_own_pay:
            return super().describe(unit)
        error = f"{self.errors:g}" if self.answers_top else "that mistake's entry in a matrix"
        paid = "the total price that is paid" if unit == "price" else f"{unit} seen"
        delay = "" if self.delay == "linear" else "100 to the power of "
        return (
            f"The reward is minus the cost. An ending costs {1 - self.alpha:g} × {delay}the share "
            f"of {paid}, and a wrong answer adds {self.alpha:g} × {error}."
        )


KINDS: dict[str, type[_BuiltIn]] = {"pixels-left": PixelsLeft, "cost": Cost}


def as_reward(given: object) -> Reward:
    """A reward from itself, its JSON form, or any object that has `pay`."""
    if isinstance(given, Reward):
        return given
    if isinstance(given, Mapping):
        settings = dict(given)
        kind = settings.pop("kind", None)
        if kind == "own":
            raise RevealError(f"{given.get('name')} was a reward of your own: pass that object")
        check_choice("kind of reward", kind, KINDS)
        for key in settings:
            check_choice(f"key of a {kind} reward", key, [f.name for f in fields(KINDS[kind])])
        return KINDS[kind](**settings)
    if isinstance(given, type) or not hasattr(given, "pay"):
        raise RevealError(
            'a reward is an object such as Cost(), a dict such as {"kind": "cost"}, or your own '
            f"object with pay(label, answer, seen, total), not {given!r}"
        )
    return _Own(given)


def _position(field: str, name: object, names: Sequence[str]) -> int:
    text = str(int(name)) if isinstance(name, bool | np.bool_) else str(name)
    for spelling in str(name), text:
        if spelling in names:
            return list(names).index(spelling)
    raise RevealError(f"{field} names {name!r}, which is none of the classes {some_of(names, 12)}")


def _number_or_matrix(name: str, given: NumberOrMatrix) -> NumberOrMatrix:
    """A float, or nested tuples with 0 on the diagonal, which is never read."""
    if isinstance(given, Real) and not isinstance(given, bool):
        if not math.fabs(given) <= MOST:
            raise RevealError(f"{name} must be finite, and at most {MOST:g} in size, not {given}")
        return float(given)
    try:
        matrix = np.array(given, float)
    except (TypeError, ValueError) as error:
        raise RevealError(f"{name} must be a number or a square matrix of numbers") from error
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise RevealError(
            f"{name} must be a number or a square matrix, not of shape {matrix.shape}"
        )
    np.fill_diagonal(matrix, 0)
    if not np.abs(matrix).max() <= MOST:
        raise RevealError(f"the matrix {name} holds NaN or infinity, or a size above {MOST:g}")
    return tuple(map(tuple, matrix.tolist()))
