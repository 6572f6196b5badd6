"""A game: one split of a data set, a frozen classifier and the rules, from the user's keywords."""

import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from revealgym._support.formats import Json
from revealgym.beliefs.store import TraceStore, shared_store
from revealgym.classifiers import load_classifier
from revealgym.data import SPLITS, load_dataset
from revealgym.errors import check_choice, check_integer
from revealgym.ids import IDS, defaults_of, id_of
from revealgym.observations import FEATURES
from revealgym.rules import Rules

Observations = Any  # an array, or under observation="image" a dict of arrays


class Game:
    """What environments, calibration and the harness all read.

    Args:
        split: "train", "val" or "test".
        classifier: Anything that `load_classifier` takes, if not the id's own.
        dataset: Anything that `load_dataset` takes, if not the id's own.
        fill: The value of masked pixels in [0, 1], if not the classifier's own.
        pixels_per_step: How many pixels a wait reveals, if not one `unit`.
        observation: "probs", or "image" for a Dict that adds the masked image and its mask.
        device: Where the classifier runs.
        trust: Allow a classifier file that can run code when it is loaded.
        unit: "pixel" or "row". The environment's id sets it.
    """

    def __init__(
        self,
        *,
        split: str = "train",
        classifier: object = None,
        dataset: object = None,
        fill: float | None = None,
        pixels_per_step: int | None = None,
        observation: str = "probs",
        device: str = "cpu",
        trust: bool = False,
        unit: str = "pixel",
    ) -> None:
        check_choice("split", split, SPLITS)
        check_choice("observation", observation, ("probs", "image"))
        self.env_id = id_of(unit)
        defaults = IDS[self.env_id]
        self.split, self.observation, self.unit = split, observation, unit
        self.dataset = load_dataset(defaults.dataset if dataset is None else dataset)
        read = self.dataset.images if observation == "image" else self.dataset.split
        self.images, self.labels = read(split)
        classifier = defaults.classifier if classifier is None else classifier
        self.classifier = load_classifier(
            classifier, self.dataset, fill=fill, device=device, trust=trust
        )
        _, height, width = self.dataset.image_shape
        if pixels_per_step is None:
            pixels_per_step = width if unit == "row" else 1
        step_size = check_integer("pixels_per_step", pixels_per_step, 1, height * width)
        self.rules = Rules(height, width, len(self.dataset.classes), step_size)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def store(self) -> TraceStore:
        return shared_store(self.images, self.classifier, self.rules)

    @property
    def signature(self) -> Json:
        """What decides the meaning of an observation and a reward. A trained policy records it."""
        return {
            "classifier_sha256": self.classifier.identity.sha256,
            "fill": self.classifier.fill,
            "observation_size": self.rules.classes + FEATURES,
            "pixels": self.rules.pixels,
            "pixels_per_step": self.rules.pixels_per_step,
            "order": self.rules.order.name,
            "reward": self.rules.scoring.to_json(),
            "deadline": None,
        }

    @property
    def keywords(self) -> Json:
        """The keywords that make this game again. A data set and a classifier appear by name."""
        return {
            "split": self.split,
            "classifier": self.classifier.identity.name,
            "dataset": self.dataset.name,
            "fill": self.classifier.fill,
            "pixels_per_step": self.rules.pixels_per_step,
            "observation": self.observation,
            "device": str(self.classifier.device),
        }

    def on(
        self, split: str, *, pixels_per_step: int | None = None, fill: float | None = None
    ) -> "Game":
        """The same game on another split, and perhaps with another step size or fill."""
        return Game(
            split=split,
            classifier=self.classifier,
            dataset=self.dataset,
            fill=fill,
            pixels_per_step=pixels_per_step or self.rules.pixels_per_step,
            observation=self.observation,
            unit=self.unit,
        )

    def count(self, limit: int | None) -> int:
        """How many images a limit leaves."""
        count = len(self) if limit is None else min(check_integer("limit", limit, 1), len(self))
        is_sorted = (np.diff(self.labels) >= 0).all()
        if is_sorted and self.labels[count - 1] < self.labels[-1]:
            warnings.warn(
                f"the {self.split} split is sorted by class, so its first {count} images miss some",
                stacklevel=1,
            )
        return count

    def chunks(self, limit: int | None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Traces and labels of the first `limit` images, in order and within bounded memory."""
        count = self.count(limit)
        for part in self.store.parts(count):
            yield self.store.read(part, self.store.remembers(count))[0], self.labels[part]

    def traces(self, indices: ArrayLike) -> np.ndarray:
        """Every observation of these images, float32 (images, steps, K + 6)."""
        indices = np.asarray(indices)
        self.store.ensure(indices)
        return self.store.observations[indices]

    def observation_space(self) -> spaces.Space[Any]:
        probs = spaces.Box(0, 1, (self.rules.classes + FEATURES,), np.float32)
        if self.observation == "probs":
            return probs
        shape = self.dataset.image_shape
        image = spaces.Box(0, 255, shape, np.uint8)
        mask = spaces.Box(0, 1, (1, *shape[1:]), np.float32)
        return spaces.Dict(probs=probs, image=image, mask=mask)

    def dress(self, probs: np.ndarray, images: np.ndarray, visible: np.ndarray) -> Observations:
        """The Dict of observation="image", for one image or a batch."""
        visible = visible[..., None, :, :]
        grey = self.dataset.image_shape[0] == 1
        pixels = images[..., None, :, :] if grey else np.moveaxis(images, -1, -3)
        fill = np.uint8(round(255 * (self.classifier.fill or 0)))
        image = np.where(visible, pixels, fill)
        return {"probs": probs, "image": image, "mask": (~visible).astype(np.float32)}


def make_game(env_id: str = "PixelReveal-v0", **keywords: Any) -> Game:
    """The game behind `gym.make(env_id, **keywords)`."""
    keywords.pop("render_mode", None)  # it changes nothing about the game
    return Game(unit=defaults_of(env_id).unit, **keywords)
