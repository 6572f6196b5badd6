"""The policy protocol."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.rules import Rules


class Policy(ABC):
    """Maps a batch of observations to a batch of actions, and sees nothing else.

    Call `reset` before a batch of episodes. Row i of each later batch is the same episode, until
    it shows an observation with nothing revealed: that starts a new one.
    """

    memoryless = False
    """True if an action depends on its own row alone. The harness then leaves out ended rows."""

    reads_images = False
    """True to get the whole Dict under `observation="image"`, and not only its "probs"."""

    trained_on: dict[str, Any] | None = None
    """The signature of the game that a learned policy was fitted to."""

    _rules: Rules | None = None

    def reset(self, rules: Rules, episodes: int) -> None:
        """Forget the past, before `episodes` episodes side by side."""
        self._rules = rules

    @abstractmethod
    def __call__(self, observations: Any) -> np.ndarray:
        """One action for each row: 0 waits, 1 commits."""

    @property
    def rules(self) -> Rules:
        if self._rules is None:
            raise RevealError(
                f"call reset(env.unwrapped.rules, episodes) before using a {type(self).__name__}"
            )
        return self._rules

    def check(self, game: Game) -> None:
        """Raise an error if this policy was trained on another classifier or observation."""
        if differences := self.differences(game):
            raise RevealError(
                f"the policy was trained on another game ({'; '.join(differences)}): use the id, "
                "classifier and keywords that it was trained with, or train one for these"
            )

    def differences(self, game: Game) -> list[str]:
        return [
            f"its {key} is {str(value)[:12]}, not {str(game.signature.get(key))[:12]}"
            for key, value in (self.trained_on or {}).items()
            if game.signature.get(key) != value
        ]
