"""The policy protocol, and what a built-in method adds to it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from revealgym._support.formats import Json
from revealgym.errors import RevealError, warn
from revealgym.game import Game
from revealgym.observations import probs_in
from revealgym.policies.interfaces import Interface, check_interface
from revealgym.rules import Rules
from revealgym.signatures import REFITTED
from revealgym.spec import GameSpec, Observations, View

PLAYABLE = {"reward", "reward_sha256", "deadline", REFITTED}  # for a learned policy
TRANSFER = "say transfer=True or --transfer to play it here anyway"


class Policy(ABC):
    """Maps a batch of observations to a batch of actions, and sees nothing else.

    Call `reset` before a batch of episodes. Row i of each later batch is the same episode, until
    it shows an observation with nothing revealed: that starts a new one.
    """

    memoryless = False
    """True if an action depends on its own row alone. The harness then leaves out ended rows."""

    reads_images = False
    """True to get the values too, under `observation="input"` or `"flat"`."""

    is_random = False
    """True if it draws its actions."""

    trained_steps: int | None = None
    """How many steps of the environment an agent trained for, where that is known."""

    trained_on: Json | None = None
    """The signature of the game that it was fitted to."""

    fitting = "learned"
    """How it was fitted. A "tuned" heuristic plays in any game, a "learned" policy needs its
    classifier and its steps, and a "certified" one needs its whole game."""

    is_transferred = False
    """True if the user has asked to play it in another game than its own."""

    interface: Interface | None = None
    """The spaces that a model of another library recorded in training."""

    sha256: str | None = None
    """The hash of such a model's weights."""

    _rules: Rules | None = None

    def reset(self, rules: Rules, episodes: int) -> None:
        """Forget the past. Call this before a batch of episodes.

        Args:
            rules: The game's rules, as `env.unwrapped.rules`.
            episodes: How many episodes run side by side.
        """
        self._rules = rules

    @abstractmethod
    def __call__(self, observations: Observations) -> np.ndarray:
        """One action for each row: 0 waits, 1 commits, and 2 + i reveals unit i."""

    def decide(
        self, shown: Observations, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        """Act on what wrappers have made of the game's `own` observations, and of its masks."""
        return self(shown)

    def sampling(self, seed: int) -> "Policy":
        """This policy with its actions drawn from its distribution, and not the likeliest."""
        raise RevealError(f"this {type(self).__name__} has no distribution over actions to sample")

    def out_of_fold(
        self, game: GameSpec, examples: np.ndarray
    ) -> list[tuple["Policy", np.ndarray]]:
        """Who plays which of these examples, as masks, so that none is known to its player."""
        return [(self, np.ones(len(examples), bool))]

    def has_seen(self, game: Game) -> bool:
        """Whether it was fitted on the examples of this game's split."""
        return bool(self.trained_on and game.was_fitted_on(self.trained_on))

    def own_object(self) -> object:
        """What the user gave, and a stream pickles if it is asked to."""
        return self

    def observation_in(self, game: GameSpec) -> View:
        """What it is given in this game. A model of another library gets a flat one whole."""
        is_flat_model = self.interface is not None and game.coder is not None
        return game.view if self.reads_images or is_flat_model else "probs"

    @property
    def rules(self) -> Rules:
        if self._rules is None:
            raise RevealError(
                f"call reset(env.unwrapped.rules, episodes) before using a {type(self).__name__}"
            )
        return self._rules

    def check(self, game: GameSpec, given: Interface | None = None) -> None:
        """Refuse a game in which this policy's observations, or its guarantee, mean something else.

        Where it can still play, its score is a true one, so that is a warning. `given` is what
        wrappers make of the game's spaces.
        """
        if self.interface is not None:
            check_interface(self.interface, given or Interface.of(game), game)
        found = self.differences(game)
        if not found or self.is_transferred:
            return
        changes = "; ".join(found.values())
        if self.fitting == "certified":
            raise RevealError(
                f"the policy's guarantee holds only in the game that it was certified for "
                f"({changes}): calibrate it for this one, or {TRANSFER}"
            )
        if self.fitting == "learned" and found.keys() - PLAYABLE:
            raise RevealError(
                f"the policy was trained on another game ({changes}): use the id, classifier and "
                f"keywords that it was trained with, train one for these, or {TRANSFER}"
            )
        is_terms = found.keys() <= {"reward", "reward_sha256", "deadline"}
        warn(
            f"the policy was fitted for another {'reward or deadline' if is_terms else 'game'} "
            f"({changes}), so it may stop at the wrong times here"
        )

    def transferred(self) -> Self:
        """A copy that may play in any game whose observations and actions it fits."""
        moved = copy.copy(self)
        moved.is_transferred = True
        return moved

    def differences(self, game: GameSpec) -> dict[str, str]:
        return game.differences(self.trained_on) if self.trained_on else {}

    def tuned_for(self, game: GameSpec) -> Self:
        self.trained_on = game.provenance
        self.fitting = "tuned"
        return self

    def certified_for(self, game: GameSpec) -> Self:
        self.trained_on = game.provenance
        self.fitting = "certified"
        return self


class Savable(Policy):
    """A policy that is a dataclass, and whose fields are its stored state."""

    kind: ClassVar[str]
    """Its name in a file."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __call__(self, observations: Observations) -> np.ndarray:
        return self.act(probs_in(observations, self._rules))

    def act(self, observations: np.ndarray) -> np.ndarray:
        """The actions of a policy that reads no values, which have been taken off."""
        raise NotImplementedError

    def state(self) -> tuple[Json, dict[str, np.ndarray]]:
        """Its settings and its arrays. A list of arrays is stored as `name.0`, `name.1`, ..."""
        settings = {}
        arrays = {}
        for name, value in asdict(self).items():
            if isinstance(value, np.ndarray):
                arrays[name] = value
            elif isinstance(value, list) and value and isinstance(value[0], np.ndarray):
                arrays |= {f"{name}.{i}": array for i, array in enumerate(value)}
            else:
                settings[name] = value
        return settings, arrays

    @classmethod
    def from_state(cls, settings: Json, arrays: Mapping[str, np.ndarray]) -> Self:
        fields: Json = {}
        for key in arrays:
            name, dot, _ = key.partition(".")
            count = sum(other.startswith(f"{name}.") for other in arrays)
            fields[name] = [arrays[f"{name}.{i}"] for i in range(count)] if dot else arrays[key]
        return cls(**settings, **fields)


@dataclass(frozen=True)
class Method:
    """A way to get a policy for a game, under its name in the benchmark."""

    name: str
    about: str
    """What it does, in words that follow its name in a report."""
    policy: type[Savable]
    fit: Callable[[Game, int | None], Policy] | None = None
    """From the train split and a limit. None for an agent, which `train_agent` trains."""
    picks: bool = False
    """Whether it chooses where to look."""
    ships: bool = False
    """Whether the package may hold one that is already trained."""
    by_default: Callable[[Game], bool] = lambda game: True
    """Whether a benchmark fits it without being asked to. A kind may name it too."""

    def is_usual_in(self, game: Game) -> bool:
        return self.name in game.kind.own_methods or self.by_default(game)
