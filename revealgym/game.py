"""A game: a `GameSpec`, with one split of a data set to play it on."""

import inspect
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from revealgym._support.files import sha256
from revealgym._support.formats import Json
from revealgym.classifiers import blind
from revealgym.classifiers.own.declarations import may_know
from revealgym.classifiers.shipped import SHIPPED
from revealgym.classifiers.suitability import check_suitability
from revealgym.config import KEYWORDS, GameConfig
from revealgym.data import Dataset, TraceDataset
from revealgym.data.loading import dataset_for
from revealgym.data.shifts import Transform, from_test_alone, with_test, with_transform
from revealgym.data.splits import fair_order
from revealgym.episodes import Episodes, Predictions
from revealgym.errors import RevealError, check_integer
from revealgym.predictions.live import LivePredictions
from revealgym.predictions.lookup import BlindPredictions, TracePredictions
from revealgym.predictions.store import TraceStore, shared_store
from revealgym.signatures import SPLIT
from revealgym.spec import GameSpec, resolve

MOST_ENVIRONMENTS = 2**24
LIVE_CELLS = 2**21  # of the examples that a live classifier reads at a time


class Game(GameSpec):
    __doc__ = "What environments, calibration and the harness all read.\n\nArgs:\n" + "\n".join(
        textwrap.fill(f"{name}: {about}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, about in KEYWORDS.items()
    )
    # `help` and editors show the keywords, which `GameConfig` alone declares.
    __signature__ = inspect.signature(GameConfig)

    def __init__(self, config: GameConfig | None = None, /, **keywords: Any) -> None:
        config = config or GameConfig.of(keywords)
        self.split = config.split
        self.dataset = _dataset_of(config)
        super().__init__(**vars(resolve(config, self.dataset)))
        if self.classifier.identity.trained_on == "all":
            self.dataset = from_test_alone(self.dataset)
        self.examples, self.labels = self.dataset.split(self.split)
        # What predicts for this split's examples, and the form in which it is given them.
        self.split_classifier, self.inputs = self.classifier.for_split(
            self.dataset, self.split, self.rules.units
        )
        self.lengths = self.kind.lengths(self.examples)  # in steps, if any ends early
        if self.lengths is not None and len(self.rules.untimed) <= self.kind.size:
            raise RevealError(
                "traces of unequal length keep their own steps: leave the step size out"
            )
        if self.split_classifier is self.classifier and self.split != "fit":
            check_suitability(self.classifier, self.dataset, self.split)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def config(self) -> GameConfig:
        return replace(super().config, split=self.split, dataset=self.dataset)

    @property
    def keywords(self) -> Json:
        """The keywords that make this game again. A data set and a classifier appear by name."""
        return {"split": self.split, "dataset": self.dataset.name} | super().keywords

    @property
    def provenance(self) -> Json:
        return self.signature | {SPLIT: f"{self.split} {sha256(self.labels)[:8]}"}

    @property
    def may_be_known(self) -> bool:
        """Whether a user's classifier may have been trained on these very examples."""
        return may_know(self.classifier, self.dataset, self.split)

    def was_fitted_on(self, provenance: Json) -> bool:
        """Whether a policy was fitted on these examples. With no record, that was on "train"."""
        if SPLIT in provenance:
            return bool(provenance[SPLIT] == self.provenance[SPLIT])
        return self.split == "train" and not self.differences(provenance)

    def on(
        self,
        split: str,
        *,
        pixels_per_step: int | None = None,
        fill: float | None = None,
        reward: object = None,
    ) -> "Game":
        """The same game on another split.

        Args:
            split: "train", "val" or "test".
            pixels_per_step: Another step size, if given.
            fill: Another value of masked pixels, if given.
            reward: Another reward, if given.

        Returns:
            A game with the same classifier and data set.
        """
        config = replace(self.config, split=split)
        if pixels_per_step is not None:
            config = replace(config, pixels_per_step=pixels_per_step, steps=None)
        if fill is not None:
            config = replace(config, fill=fill)
        if reward is not None:
            config = replace(config, reward=reward)
        return Game(config)

    def transformed(self, transform: Transform) -> "Game":
        """The same game on changed examples.

        Args:
            transform: A function from the array of all this split's examples to changed ones.

        Returns:
            A game whose other splits and whose classifier are as they were.
        """
        if self.split_classifier is not self.classifier:
            raise RevealError(
                f"the classifier was fitted on {self.split}, so changed copies of those examples "
                'would flatter it: transform "test", or a "val" that you gave yourself'
            )
        data = with_transform(self.dataset, self.split, transform)
        return Game(replace(self.config, dataset=data))

    @cached_property
    def store(self) -> TraceStore:
        return shared_store(self.inputs, self.split_classifier, self.rules)

    def episodes(self, count: int, walk: int = 0) -> Episodes:
        """`count` slots. A single `walk` through so many examples says so, to bound its memory."""
        count = check_integer("the number of environments", count, 1, MOST_ENVIRONMENTS)
        predictions: Predictions
        if self.rules.picks:  # no table could hold every path
            predictions = LivePredictions(
                self.split_classifier.reader(self.rules, count), self.inputs, self.rules, count
            )
        elif self.split_classifier.is_blind:
            predictions = BlindPredictions(self.store)
        else:
            predictions = TracePredictions(
                self.store, count, private=not self.store.remembers(walk)
            )
        return Episodes(self, self.examples, self.labels, predictions, count, self.lengths)

    def episodes_on(self, indices: ArrayLike) -> Episodes:
        """One new episode for each of these examples."""
        indices = np.asarray(indices)
        episodes = self.episodes(len(indices))
        for extreme in (indices.min(), indices.max()):
            check_integer("index", extreme.item(), 0, len(self) - 1)
        episodes.start(np.arange(len(indices)), indices)
        return episodes

    def count(self, limit: int | None) -> int:
        """How many examples a limit leaves."""
        return len(self) if limit is None else min(check_integer("limit", limit, 1), len(self))

    def sample(self, limit: int | None) -> np.ndarray:
        """The rising indices of the examples that a limit leaves.

        They are the first ones or, if the split is ordered by class, a seeded sample of each class.
        """
        if self.split == "fit":
            raise RevealError(
                'the classifier was trained on the split "fit", so no score or calibration there '
                'would hold for new examples: use "train", "val" or "test"'
            )
        return np.sort(self._fair_order[: self.count(limit)])

    @cached_property
    def _fair_order(self) -> np.ndarray:
        return fair_order(self.labels)

    @property
    def groups(self) -> np.ndarray:
        """A number for each example, which it shares with those that are not independent of it."""
        return self.dataset.groups_of(self.split)

    def parts(self, limit: int | None) -> Iterator[np.ndarray]:
        """The indices of `sample`, as many at a time as can be played side by side."""
        indices = self.sample(limit)
        if not self.rules.picks:
            return self.store.parts(indices, in_place=True)
        size = max(LIVE_CELLS // self.kind.size, 1)
        return iter(np.split(indices, range(size, len(indices), size)))

    def chunks(self, limit: int | None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Traces and labels of `sample`, in order and within bounded memory."""
        indices = self.sample(limit)
        for part in self.store.parts(indices):
            traces, _ = self.store.read(part, self.store.remembers(len(indices)))
            yield traces[:, : self.rules.last_step + 1], self.labels[part]

    def traces(self, indices: ArrayLike) -> np.ndarray:
        """The observations that waiting gives, without the mask of hidden units.

        Args:
            indices: The positions of some examples in the split.

        Returns:
            float32 (examples, steps, K + 6).
        """
        return self.store.take(np.asarray(indices))[..., : self.rules.last_step + 1, :]

    def timed(self, traces: np.ndarray, top: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The store's traces and top classes, as this game's steps and the answers at them."""
        rules = self.rules
        steps = self.rules.last_step + 1
        traces = traces[..., :steps, :]
        if rules.reward.answers_top:
            return traces, top[..., :steps]
        return traces, rules.per_trace(rules.answer, traces)


def _dataset_of(config: GameConfig) -> Dataset:
    source = config.classifier
    needs_fit = not (isinstance(source, str) and source == blind.NAME)
    data = dataset_for(config.env_id, config.dataset, fit=needs_fit)
    is_shipped = source is None or (isinstance(source, str) and source in SHIPPED)
    if "train" in data or not is_shipped or isinstance(data, TraceDataset):
        return data
    return with_test(dataset_for(config.env_id, None), data)


def make_game(env_id: str = "PixelReveal-v0", **keywords: Any) -> Game:
    """Make the game behind `gym.make(env_id, **keywords)`.

    Args:
        env_id: The id of the environment, such as "RowReveal-v0".
        **keywords: The keywords of the game, which `revealgym.game.Game` lists.

    Returns:
        The game, on "train" unless `split=` says otherwise.
    """
    return Game(GameConfig.of(keywords, env_id))
