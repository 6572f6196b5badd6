"""The exact value of a policy, on a task whose chances are known."""

import copy

import numpy as np

from revealgym.data.builtin.diagnoses import Diagnosis
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies.base import Policy, Savable
from revealgym.policies.playing import Result, play

MOST_VALUES = 40_000_000  # states × classes


class RandomPolicyError(RevealError):
    """Only a deterministic policy has an exact value."""


def is_solvable(game: Game) -> bool:
    is_shifted = game.dataset.transformed or game.dataset.has_other_test
    return isinstance(game.dataset, Diagnosis) and not is_shifted and _size(game) <= MOST_VALUES


def task_of(game: Game) -> Diagnosis:
    if not isinstance(game.dataset, Diagnosis):
        raise RevealError(
            f"the chances behind {game.dataset.name} are not known, so neither is its optimum: "
            "use TableReveal-v0 on revealgym.data.diagnosis()"
        )
    if not is_solvable(game):
        raise RevealError(
            f"{game.dataset.name} is too large to solve: its states × classes are "
            f"{_size(game):.2g}, over the limit of {MOST_VALUES:,}. "
            "That allows 14 tests and 8 classes"
        )
    return game.dataset


def _size(game: Game) -> float:
    """A unit is hidden, or shows one of its results."""
    return float(np.prod(1 + 2.0 ** np.bincount(game.rules.units.of_cell))) * game.rules.classes


def every_case(game: Game) -> Game:
    """The game on every possible row of results. Its labels mean nothing."""
    task_of(game)
    tests = game.kind.size
    cases = copy.copy(game)
    vars(cases).pop("store", None)
    cases.examples = (np.arange(2**tests)[:, None] >> np.arange(tests) & 1).astype(np.float32)
    cases.inputs = cases.examples
    cases.split_classifier = game.classifier
    cases.labels = np.zeros(2**tests, np.int64)
    return cases


def value_of(policy: Policy, game: Game) -> float:
    """Play every case once, and weigh the pay by its chance with each class."""
    cases = every_case(game)
    ends = _endings_of(policy, cases)
    # A user's own code may draw without saying so.
    may_draw = not isinstance(policy, Savable)
    if policy.is_random or (may_draw and _differ(ends, _endings_of(policy, cases))):
        raise RandomPolicyError(
            "a policy that draws its actions at random has no exact value: take its likeliest"
        )
    labels = np.arange(game.rules.classes)
    paid = game.rules.pay(labels, ends.predictions[:, None], ends.revealed[:, None])
    return float((task_of(game).chances(cases.examples) * paid).sum())


def _endings_of(policy: Policy, cases: Game) -> Result:
    return play({type(policy).__name__: policy}, cases).popitem()[1]


def _differ(one: Result, other: Result) -> bool:
    return bool(((one.revealed != other.revealed) | (one.predictions != other.predictions)).any())
