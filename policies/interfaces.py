"""What a model saw and did in training, against what it is given now."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from revealgym.errors import RevealError
from revealgym.spec import GameSpec

PASS_WRAPPERS = (
    "use the keywords that it was trained with, and give any wrappers as wrappers=[...] or "
    "--wrapper"
)


@dataclass(frozen=True)
class Interface:
    """The spaces between a policy and an environment."""

    observations: Space[Any] | None
    actions: Space[Any] | None
    is_wrapped: bool = False
    is_normalised: bool = False  # by Stable-Baselines3's VecNormalize

    @classmethod
    def of(cls, game: GameSpec) -> "Interface":
        return cls(game.observation_space(), spaces.Discrete(game.rules.actions))

    @property
    def is_bare(self) -> bool:
        """Whether it could be that of an environment with no wrapper."""
        space = self.observations
        is_flat = isinstance(space, spaces.Box) and len(space.shape) == 1
        return is_flat and _has_unit_bounds(space) and not self.is_normalised


def check_interface(trained: Interface, given: Interface, game: GameSpec) -> None:
    """Refuse a model that would be given other observations or actions than it knows."""
    if trained.is_normalised and not given.is_normalised:
        raise RevealError(
            "the model was trained under VecNormalize, and lacks its statistics: load the model "
            "with env=VecNormalize.load(path, venv), or give --vec-normalize NAME=FILE --trust"
        )
    observed = given.observations
    is_box = isinstance(trained.observations, spaces.Box)
    if is_box and isinstance(observed, spaces.Dict) and "probs" in observed.spaces:
        observed = observed["probs"]
    check_shape(trained.observations, observed)
    # Bounds are only what a wrapper declares. Without one, they show that a wrapper is missing.
    if not given.is_wrapped and not _has_same_bounds(trained.observations, observed):
        raise _other_observations(trained.observations, observed)
    known = [given.actions]
    if given.actions == spaces.Discrete(game.rules.actions):
        known.append(spaces.Discrete(game.rules.first_answer))  # it need not name classes itself
    if trained.actions is not None and trained.actions not in known:
        raise RevealError(
            f"the model acts in {trained.actions}, but the game takes {given.actions}: "
            + PASS_WRAPPERS
        )


def check_shape(expected: Space[Any] | None, given: Space[Any] | None) -> None:
    if expected is not None and given is not None and not _has_same_shape(expected, given):
        raise _other_observations(expected, given)


def _has_same_shape(expected: Space[Any], given: Space[Any]) -> bool:
    if isinstance(expected, spaces.Dict) and isinstance(given, spaces.Dict):
        has_keys = set(expected) == set(given)
        return has_keys and all(_has_same_shape(expected[key], given[key]) for key in expected)
    shape = given.shape or ()
    # Stable-Baselines3 moves an image's channels to the front, also when it predicts.
    is_turned = given.dtype == np.uint8 and expected.shape == (*shape[-1:], *shape[:-1])
    return expected.shape == given.shape or (len(shape) == 3 and is_turned)


def _has_same_bounds(expected: Space[Any] | None, given: Any) -> bool:
    if isinstance(expected, spaces.Dict):
        return all(_has_same_bounds(expected[key], given[key]) for key in expected)
    if not isinstance(expected, spaces.Box):
        return True
    return bool(expected.low.min() == given.low.min() and expected.high.max() == given.high.max())


def _has_unit_bounds(space: Any) -> bool:
    return bool((space.low == 0).all() and (space.high == 1).all())


def _other_observations(expected: object, given: object) -> RevealError:
    return RevealError(
        f"the model observes {expected}, but the game gives {given}: {PASS_WRAPPERS}"
    )
