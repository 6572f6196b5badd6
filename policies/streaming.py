"""Deploy a policy on one unlabelled image whose pixels arrive over time."""

import copy
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from revealgym.actions import COMMIT
from revealgym.beliefs.live import LiveBeliefs
from revealgym.classifiers.base import Reader
from revealgym.episodes import Episodes
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies.adapters import as_policy
from revealgym.policies.playing import act

Answer = int | Literal["wait"]
ONLY = np.zeros(1, np.int64)  # slot, and example


class Stream:
    """Feed it pixels in raster order. It answers "wait" or a class, as the environment would.

    The keywords are the environment's. `answer`, `revealed` and `classes` can be read at any time.
    """

    def __init__(self, policy: object, env_id: str = "PixelReveal-v0", **keywords: Any) -> None:
        game = make_game(env_id, **keywords)
        self._kind, self._rules, self.classes = game.dataset.kind, game.rules, game.dataset.classes
        self._policy = copy.deepcopy(as_policy(policy))  # so that two streams can share one policy
        self._policy.check(game)
        game.images = self._example = self._kind.blank(game.images)  # the game's only example
        beliefs = LiveBeliefs(Reader(game.classifier), self._example, game.rules, 1)
        self._episode = Episodes(game, 1, beliefs)
        self.reset()

    @property
    def revealed(self) -> int:
        """How many pixels the policy has seen."""
        return self._episode.state.seen.item()

    def reset(self) -> Answer:
        """Start a new image. A policy may answer before it has seen anything."""
        self._example[:] = self._kind.blank(self._example)
        self._received = 0
        self.answer: Answer = "wait"
        self._episode.start(ONLY, ONLY)
        self._policy.reset(self._rules, 1)
        self._decide()
        return self.answer

    def feed(self, pixels: ArrayLike) -> Answer:
        """Take one pixel or many: integers from 0 to 255, or floats from 0 to 1.

        RGB pixels have three values each. Once given, the answer stands until `reset`.
        """
        rules, state = self._rules, self._episode.state
        places = self._kind.by_place(self._example[0])
        values = self._kind.arriving(np.asarray(pixels), self._example[0])
        if self._received + len(values) > rules.pixels:
            raise RevealError(f"an image has {rules.pixels} pixels: call reset() for the next one")
        places[rules.order.pixels[self._received : self._received + len(values)]] = values
        self._received += len(values)
        while self.answer == "wait" and rules.revealed[state.step.item() + 1] <= self._received:
            self._episode.step(self._action)
            self._decide()
        return self.answer

    def _decide(self) -> None:
        """Answer, or keep the policy's action until its pixels have arrived."""
        episode = self._episode
        if not episode.state.ended.item():
            self._action = act(self._policy, episode)
            if self._action.item() == COMMIT:
                episode.step(self._action)
        if episode.state.ended.item():
            self.answer = episode.answers().item()
