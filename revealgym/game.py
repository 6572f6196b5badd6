"""A game: one split of a data set, a frozen classifier and the rules, from the user's keywords."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from revealgym._support.formats import Json
from revealgym.beliefs.store import TraceStore, shared_store
from revealgym.classifiers import load_classifier
from revealgym.classifiers.base import CPU, HeldOut
from revealgym.classifiers.suitability import check_suitability
from revealgym.data import SPLITS, load_dataset
from revealgym.errors import RevealError, check_choice, check_integer, warn
from revealgym.ids import IDS, defaults_of, id_of
from revealgym.observations import FEATURES
from revealgym.orders import Order, make_order
from revealgym.rewards import as_reward
from revealgym.rules import Rules

DEFAULT_PATCH = 4
LIVE_PIXELS = 2**21  # of the images that a live classifier reads at a time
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
        unit: "pixel", "row", "patch" or "point". The environment's id sets it.
        order: In which order waits reveal the units: "raster", "columns", "centre-out", "random",
            or a list that is a permutation.
        patch: The side of a patch, if not 4, or the side that the classifier was trained on.
        reward: What an ending pays, if not the id's own: see `revealgym.rewards`.
        deadline: The episode ends with the last step that keeps within this many pixels.
        steps: Reveal the input in this many even steps. SeriesReveal-v0 has 20.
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
        order: str | Sequence[int] = "raster",
        patch: int | None = None,
        reward: object = None,
        deadline: int | None = None,
        steps: int | None = None,
    ) -> None:
        check_choice("split", split, SPLITS)
        check_choice("observation", observation, ("probs", "image"))
        self.env_id = id_of(unit)
        defaults = IDS[self.env_id]
        self.split, self.observation, self.unit = split, observation, unit
        self.dataset = load_dataset(
            defaults.dataset if dataset is None else dataset, kind=defaults.kind
        )
        self._check_kind()
        if steps is not None and (pixels_per_step is not None or unit == "patch"):
            raise RevealError("steps goes neither with pixels_per_step nor with patches")
        steps = defaults.steps if steps is None and pixels_per_step is None else steps
        self._steps = None if steps is None else check_integer("steps", steps, 1, 2**16)
        read = self.dataset.images if observation == "image" else self.dataset.split
        self.images, self.labels = read(split)
        if classifier is None:
            classifier = defaults.classifier if self.dataset.kind.has_classifier else "causal"
        times = self._rules(order, patch, pixels_per_step).untimed if unit == "point" else None
        self.classifier = load_classifier(
            classifier, self.dataset, fill=fill, device=device, trust=trust, times=times, defer=True
        )
        self._step_size = pixels_per_step
        scoring = as_reward({"kind": defaults.reward} if reward is None else reward)
        untimed = self._rules(order, patch, pixels_per_step)
        self.rules = replace(untimed, scoring=scoring, deadline=deadline)
        self.classifier.check(self.rules)
        self._held_out = self.classifier.held_out(self.dataset, split, self.rules.untimed)
        is_new = self._held_out is None
        self.fitted_examples = (
            check_suitability(self.classifier, self.dataset, split) if is_new else 0
        )

    def _check_kind(self) -> None:
        kind = self.dataset.kind
        if kind.has_classifier and (kind.name == "series") != (self.unit == "point"):
            other = "PixelReveal-v0" if self.unit == "point" else "SeriesReveal-v0"
            raise RevealError(
                f"{self.dataset.name} holds {kind.name}, so use {other} and not {self.env_id}"
            )

    def _rules(self, order: str | Sequence[int], patch: int | None, step: int | None) -> Rules:
        _, height, width = self.dataset.image_shape
        if self.unit == "patch" or not (isinstance(order, str) and order == "raster"):
            self.dataset.images(self.split)
        if self.unit == "patch":
            if step is not None:
                raise RevealError("a step reveals one patch here: set patch, not pixels_per_step")
            side = getattr(self.classifier, "side", DEFAULT_PATCH) if patch is None else patch
            if check_integer("patch", side, 1) > max(height, width):
                raise RevealError(
                    f"a patch of side {side} is larger than the {height} × {width} image"
                )
            unit = (int(side), int(side))
        elif patch is not None:
            raise RevealError(f"patch is for PatchReveal-v0, and {self.env_id} has no patches")
        elif self.unit == "row":
            unit = (height, 1) if isinstance(order, str) and order == "columns" else (1, width)
        else:
            unit = (1, 1)
        units = make_order(order, Order(height, width, unit))
        usual = -(-height * width // self._steps) if self._steps else units.sizes.item(0)
        step = usual if step is None else step
        return Rules(
            height,
            width,
            len(self.dataset.classes),
            check_integer("pixels_per_step", step, 1, height * width),
            order=units,
            steps=self._steps,
            patches=len(units.units) if self.unit == "patch" else 0,
        )

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def store(self) -> TraceStore:
        own = self.classifier
        if self._held_out is None:
            return shared_store(self.images, own, self.rules)
        stand_in = HeldOut(own.identity, own.image_shape, own.classes, None, CPU)
        return TraceStore(self._held_out, stand_in, self.rules, None)

    @property
    def signature(self) -> Json:
        """What decides the meaning of an observation and a reward. A trained policy records it."""
        return {
            "classifier_sha256": self.classifier.identity.sha256,
            "fill": self.classifier.fill,
            "observation_size": self.observation_size,
            "pixels": self.rules.pixels,
            "pixels_per_step": self.rules.pixels_per_step,
            "order": self.rules.order.name,
            **({} if self.rules.order.is_raster or self.rules.patches else {"unit": self.unit}),
            **({"steps": self._steps} if self._steps else {}),
            **self._stakes,
        }

    @cached_property
    def _stakes(self) -> Json:
        rules = self.rules
        return {
            "reward": rules.scoring.to_json(rules.classes, rules.pixels),
            "deadline": rules.deadline,
        }

    @property
    def keywords(self) -> Json:
        """The keywords that make this game again. A data set and a classifier appear by name."""
        return {
            "split": self.split,
            "classifier": self.classifier.identity.name,
            "dataset": self.dataset.name,
            "fill": self.classifier.fill,
            "pixels_per_step": None
            if self.rules.patches or self._steps
            else self.rules.pixels_per_step,
            "observation": self.observation,
            "device": str(self.classifier.device),
            "steps": self._steps,
            **self._choices,
            **self._stakes,
        }

    @property
    def _choices(self) -> Json:
        order = self.rules.order
        return {"order": order.to_json(), "patch": order.unit[0] if self.rules.patches else None}

    @property
    def terms(self) -> str:
        """The reward and the deadline, in words."""
        rules, unit = self.rules, self.dataset.kind.unit
        sentences = [rules.scoring.describe(unit)]
        if not rules.scoring.answers_top:
            sentences.append("The answer is the class with the best expected pay.")
        if rules.deadline is not None:
            sentences.append(f"An answer is due within {rules.deadline} {unit}.")
        return " ".join(sentences)

    @property
    def observation_size(self) -> int:
        return self.rules.classes + self.rules.patches + FEATURES

    def on(
        self,
        split: str,
        *,
        pixels_per_step: int | None = None,
        fill: float | None = None,
        reward: object = None,
    ) -> "Game":
        """The same game on another split, and perhaps with another step size, fill or reward."""
        return Game(
            split=split,
            classifier=self.classifier,
            dataset=self.dataset,
            fill=fill,
            pixels_per_step=pixels_per_step or self._step_size,
            observation=self.observation,
            unit=self.unit,
            steps=None if pixels_per_step else self._steps,
            reward=self.rules.scoring if reward is None else reward,
            deadline=self.rules.deadline,
            **self._choices,
        )

    def count(self, limit: int | None) -> int:
        """How many images a limit leaves."""
        count = len(self) if limit is None else min(check_integer("limit", limit, 1), len(self))
        is_sorted = (np.diff(self.labels) >= 0).all()
        if is_sorted and self.labels[count - 1] < self.labels[-1]:
            warn(
                f"the {self.split} split is sorted by class, so its first {count} images miss some"
            )
        return count

    def parts(self, count: int) -> Iterator[np.ndarray]:
        """The first `count` indices, as many at a time as can be played side by side."""
        if not self.rules.patches:
            return self.store.parts(count, in_place=True)
        size = max(LIVE_PIXELS // self.rules.pixels, 1)
        return iter(np.split(np.arange(count), range(size, count, size)))

    def chunks(self, limit: int | None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Traces and labels of the first `limit` images, in order and within bounded memory."""
        count = self.count(limit)
        for part in self.store.parts(count):
            traces, _ = self.store.read(part, self.store.remembers(count))
            yield traces[:, : self.rules.last_step + 1], self.labels[part]

    def traces(self, indices: ArrayLike) -> np.ndarray:
        """What waits show of these images, without patch marks: float32 (images, steps, K + 6)."""
        return self.store.take(np.asarray(indices))[..., : self.rules.last_step + 1, :]

    def timed(self, traces: np.ndarray, top: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The store's traces and top classes, as this game's steps and the answers at them."""
        rules, steps = self.rules, self.rules.last_step + 1
        traces = traces[..., :steps, :]
        if rules.scoring.answers_top:
            return traces, top[..., :steps]
        return traces, rules.per_trace(rules.answer, traces)

    def observation_space(self) -> spaces.Space[Any]:
        probs = spaces.Box(0, 1, (self.observation_size,), np.float32)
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
