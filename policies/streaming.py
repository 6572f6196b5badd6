"""Deploy a policy on one unlabelled image whose pixels arrive over time."""

import copy
from typing import Any, Literal

import numpy as np

from revealgym.data.dataset import require_images
from revealgym.errors import RevealError
from revealgym.game import make_game
from revealgym.observations import observe
from revealgym.policies.adapters import as_policy
from revealgym.policies.playing import act
from revealgym.rules import predict

Answer = int | Literal["wait"]


class Stream:
    """Feed it pixels in raster order. It answers "wait" or a class, as the environment would.

    The keywords are the environment's. `answer`, `revealed` and `classes` can be read at any time.
    """

    def __init__(self, policy: Any, env_id: str = "PixelReveal-v0", **keywords: Any) -> None:
        self._game = make_game(env_id, **keywords)
        require_images(self._game.dataset, "a Stream")
        self._policy = copy.deepcopy(as_policy(policy))  # so that two streams can share one policy
        self._policy.check(self._game)
        self.classes = self._game.dataset.classes
        self.reset()

    @property
    def revealed(self) -> int:
        """How many pixels the policy has seen."""
        return int(self._game.rules.revealed[self._step])

    def reset(self) -> Answer:
        """Start a new image. A policy may answer before it has seen anything."""
        self._image = np.zeros_like(self._game.images[0])
        self._received = self._step = 0
        self._probabilities: list[np.ndarray] = []
        self.answer: Answer = "wait"
        self._policy.reset(self._game.rules, 1)
        self._decide()
        return self.answer

    def feed(self, pixels: Any) -> Answer:
        """Take one pixel or many: integers from 0 to 255, or floats from 0 to 1.

        RGB pixels have three values each. Once given, the answer stands until `reset`.
        """
        rules = self._game.rules
        slots = self._image.reshape(rules.pixels, -1)
        values = _as_bytes(pixels, channels=slots.shape[1])
        if self._received + len(values) > rules.pixels:
            raise RevealError(f"an image has {rules.pixels} pixels: call reset() for the next one")
        slots[self._received : self._received + len(values)] = values
        self._received += len(values)
        while self.answer == "wait" and rules.revealed[self._step + 1] <= self._received:
            self._step += 1
            self._decide()
        return self.answer

    def _decide(self) -> None:
        game, rules = self._game, self._game.rules
        latest = game.classifier.trace_step(self._image, rules.revealed, self._step)
        self._probabilities.append(latest)
        probs = observe(np.stack(self._probabilities)[None], rules)[:, -1]
        images, step = self._image[None], np.array([self._step])
        if self._step == rules.last_step or act(self._policy, game, probs, images, step)[0]:
            self.answer = int(predict(latest))


def _as_bytes(pixels: Any, channels: int) -> np.ndarray:
    values = np.asarray(pixels)
    if values.dtype.kind not in "iuf" or values.size % channels:
        raise RevealError(f"pixels must be numbers, {channels} for each pixel")
    scaled = np.rint(values * 255) if values.dtype.kind == "f" else values
    if not ((scaled >= 0) & (scaled <= 255)).all():
        raise RevealError("pixels must be integers from 0 to 255, or floats from 0 to 1")
    return scaled.astype(np.uint8).reshape(-1, channels)
