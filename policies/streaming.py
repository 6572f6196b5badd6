"""Deploy a policy on one unlabelled image whose pixels arrive over time."""

import copy
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from revealgym.actions import COMMIT
from revealgym.beliefs.live import LiveBeliefs
from revealgym.classifiers.loading import data_like
from revealgym.episodes import Episodes
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.policies.adapters import as_policy
from revealgym.policies.playing import act
from revealgym.state import PatchState

Answer = int | Literal["wait"]
ONLY = np.zeros(1, np.int64)  # slot, and example


class Stream:
    """Feed it pixels in the game's order. It answers "wait" or a class, as the environment would.

    The keywords are the environment's. `answer`, `revealed` and `classes` can be read at any time.
    In PatchReveal-v0 the policy chooses, and `wanted` says which patch to feed next.

    With `incremental`, a step does only the work of its new pixels. That is far quicker, and the
    probabilities then differ from the environment's by rounding.
    """

    def __init__(
        self,
        policy: object,
        env_id: str = "PixelReveal-v0",
        *,
        incremental: bool = False,
        **keywords: Any,
    ) -> None:
        if keywords.get("dataset") is None:
            keywords["dataset"] = data_like(keywords.get("classifier"))
        game = make_game(env_id, **keywords)
        names = list(game.classifier.identity.class_names) or game.dataset.classes
        self._kind, self._rules, self.classes = game.dataset.kind, game.rules, names
        self._policy = copy.deepcopy(as_policy(policy))  # so that two streams can share one policy
        self._policy.check(game)
        game.images = self._example = self._kind.blank(game.images)  # the game's only example
        own, rules = game.classifier, game.rules
        reader = own.incremental_reader(rules) if incremental else own.reader(rules, 1)
        self._episode = Episodes(game, 1, LiveBeliefs(reader, self._example, rules, 1))
        self.reset()

    @property
    def revealed(self) -> int:
        """How many pixels the policy has seen."""
        return self._episode.state.seen.item()

    @property
    def wanted(self) -> tuple[slice, slice]:
        """The rows and columns of the patch that the policy asks for: feed `image[wanted]`."""
        state = self._episode.state
        if not isinstance(state, PatchState) or self.answer != "wait":
            raise RevealError("only a Stream of PatchReveal-v0 that is still waiting wants a patch")
        return self._rules.order.window(state.chosen(ONLY, self._action).item())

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

        RGB pixels have three values each. A series takes its values as they are: one time point
        (channels,), or several (channels, points). Once given, the answer stands until `reset`.
        """
        rules, state = self._rules, self._episode.state
        values = self._kind.arriving(np.asarray(pixels), self._example[0])
        if not rules.patches:
            self._receive(
                values, rules.order.pixels, 0, "an example", ": call reset() for the next one"
            )
            while self.answer == "wait" and rules.revealed[state.step.item() + 1] <= self._received:
                self._move()
        elif self.answer == "wait":
            places = np.arange(rules.pixels).reshape(rules.height, -1)[self.wanted].ravel()
            self._receive(
                values, places, self.revealed, "the wanted patch", ": feed image[stream.wanted]"
            )
            if self._received == self.revealed + len(places):
                self._move()
        return self.answer

    def _receive(
        self, values: np.ndarray, places: np.ndarray, first: int, what: str, advice: str
    ) -> None:
        """Put values into `places`, the first of which is for the pixel with number `first`."""
        start = self._received - first
        if start + len(values) > len(places):
            raise RevealError(f"{what} has {len(places)} {self._kind.unit}{advice}")
        self._kind.by_place(self._example[0])[places[start : start + len(values)]] = values
        self._received += len(values)

    def _move(self) -> None:
        self._episode.step(self._action)
        self._decide()

    def _decide(self) -> None:
        """Answer, or keep the policy's action until its pixels have arrived."""
        episode = self._episode
        if not episode.state.ended.item():
            self._action = act(self._policy, episode)
            if self._action.item() == COMMIT:
                episode.step(self._action)
        if episode.state.ended.item():
            self.answer = episode.answers().item()
