"""A game: a `GameSpec`, with one split of a data set to play it on."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from revealgym._support.formats import Json
from revealgym.beliefs.live import LiveBeliefs
from revealgym.beliefs.store import TraceStore, shared_store
from revealgym.beliefs.table import TableBeliefs
from revealgym.classifiers.ready import ReadyMade
from revealgym.classifiers.suitability import check_suitability
from revealgym.data import SPLITS
from revealgym.data.loading import dataset_for
from revealgym.episodes import Beliefs, Episodes
from revealgym.errors import RevealError, check_choice, check_integer, warn
from revealgym.ids import id_of, parts_of
from revealgym.released import GameAliases
from revealgym.spec import GameSpec, resolve

LIVE_CELLS = 2**21  # of the examples that a live classifier reads at a time


class Game(GameSpec, GameAliases):
    """What environments, calibration and the harness all read.

    Args:
        split: "train", "val" or "test".
        classifier: Anything that `load_classifier` takes, if not the id's own.
        dataset: Anything that `load_dataset` takes, if not the id's own.
        fill: The value of masked pixels in [0, 1], if not the classifier's own.
        pixels_per_step: How many pixels a wait reveals, if not one `unit`.
        observation: "probs", or "input" (also named "image") for a Dict that adds what shows.
        device: Where the classifier runs.
        trust: Allow a classifier file that can run code when it is loaded.
        unit: "pixel", "row", "patch", "point" or "column". The environment's id sets it.
        order: In which order waits reveal the units: "raster", "columns", "centre-out", "random",
            or a list that is a permutation.
        patch: The side of a patch, if not 4, or the side that the classifier was trained on.
        reward: What an ending pays, if not the id's own: see `revealgym.rewards`.
        deadline: The episode ends with the last step that keeps within this price.
        steps: Reveal the input in this many even steps. SeriesReveal-v0 has 20.
        prices: For a table, a dict from a column or a bundle to its price, which is else 1.
            For traces, a list with the price of each step.
        bundles: For a table, a dict from a name to the columns that come together.
        **cutting: Any further keywords of the kind's `cut`.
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
        deadline: float | None = None,
        steps: int | None = None,
        prices: Any = None,
        bundles: Any = None,
        **cutting: Any,
    ) -> None:
        check_choice("split", split, SPLITS)
        if misplaced := sorted(cutting.keys() & {"label", "id", "time", "group", "columns", "fit"}):
            raise RevealError(
                f"{misplaced[0]}= belongs to load_dataset: pass its result as dataset="
            )
        self.split, self.dataset = split, dataset_for(env_id := id_of(unit), dataset)
        cutting |= {
            "order": order,
            "patch": patch,
            "pixels_per_step": pixels_per_step,
            "steps": steps,
            "prices": prices,
            "bundles": bundles,
        }
        spec = resolve(
            env_id, self.dataset, classifier=classifier, fill=fill, observation=observation,
            device=device, trust=trust, reward=reward, deadline=deadline, **cutting,
        )  # fmt: skip
        super().__init__(**vars(spec))
        self.examples, self.labels = self.dataset.split(split)
        self._held_out = self.classifier.held_out(self.dataset, split, self.rules.units.counts)
        # What believes this split's examples, and the form in which it is given them.
        self.believer, self.inputs = self.classifier.for_split(self.dataset, split)
        self.lengths = self.kind.lengths(self.examples)  # in steps, if any ends early
        if self.lengths is not None and len(self.rules.untimed) <= self.kind.size:
            raise RevealError(
                "traces of unequal length keep their own steps: leave the step size out"
            )
        is_new = self._held_out is None and self.believer is self.classifier
        self.fitted_examples = (
            check_suitability(self.classifier, self.dataset, split) if is_new else 0
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def keywords(self) -> Json:
        """The keywords that make this game again. A data set and a classifier appear by name."""
        return {"split": self.split, "dataset": self.dataset.name} | super().keywords

    def on(
        self,
        split: str,
        *,
        pixels_per_step: int | None = None,
        fill: float | None = None,
        reward: object = None,
    ) -> "Game":
        """The same game on another split, and perhaps with another step size, fill or reward."""
        changes: Json = {"fill": fill, "reward": self.rules.scoring if reward is None else reward}
        if pixels_per_step is not None:
            changes |= {"pixels_per_step": pixels_per_step, "steps": None}
        return Game(split=split, dataset=self.dataset, unit=self.unit, **self.arguments | changes)

    def transformed(self, transform: Callable[[np.ndarray], np.ndarray]) -> "Game":
        """The same game on changed examples."""
        data = self.dataset.with_examples(self.split, transform(self.examples))
        return Game(split=self.split, dataset=data, unit=self.unit, **self.arguments)

    @cached_property
    def store(self) -> TraceStore:
        if self._held_out is None:
            return shared_store(self.inputs, self.believer, self.rules)
        ready = ReadyMade(
            self.classifier.identity,
            self.kind,
            self.rules.classes,
            self.rules.units.counts,
            self._held_out[:, 0],
        )
        return shared_store(self._held_out, ready, self.rules)

    def episodes(self, count: int, walk: int = 0) -> Episodes:
        """`count` slots. A single `walk` through so many examples says so, to bound its memory."""
        count = check_integer("the number of environments", count, 1)
        beliefs: Beliefs
        if self.rules.picks:  # no table could hold every path
            beliefs = LiveBeliefs(
                self.believer.reader(self.rules, count), self.inputs, self.rules, count
            )
        else:
            beliefs = TableBeliefs(self.store, count, private=not self.store.remembers(walk))
        return Episodes(self, self.examples, self.labels, beliefs, count, self.lengths)

    def episodes_on(self, indices: ArrayLike) -> Episodes:
        """One new episode for each of these examples."""
        episodes = self.episodes(len(indices := np.asarray(indices)))
        for extreme in (indices.min(), indices.max()):
            check_integer("index", extreme.item(), 0, len(self) - 1)
        episodes.start(np.arange(len(indices)), indices)
        return episodes

    def count(self, limit: int | None) -> int:
        """How many examples a limit leaves."""
        count = len(self) if limit is None else min(check_integer("limit", limit, 1), len(self))
        is_sorted = (np.diff(self.labels) >= 0).all()
        if is_sorted and self.labels[count - 1] < self.labels[-1]:
            warn(
                f"the {self.split} split is sorted by class, so its first {count} "
                f"{self.kind.many} miss some"
            )
        return count

    def parts(self, count: int) -> Iterator[np.ndarray]:
        """The first `count` indices, as many at a time as can be played side by side."""
        if not self.rules.picks:
            return self.store.parts(count, in_place=True)
        size = max(LIVE_CELLS // self.kind.size, 1)
        return iter(np.split(np.arange(count), range(size, count, size)))

    def chunks(self, limit: int | None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Traces and labels of the first `limit` examples, in order and within bounded memory."""
        count = self.count(limit)
        for part in self.store.parts(count):
            traces, _ = self.store.read(part, self.store.remembers(count))
            yield traces[:, : self.rules.last_step + 1], self.labels[part]

    def traces(self, indices: ArrayLike) -> np.ndarray:
        """What waits show of these examples, without marks: float32 (examples, steps, K + 6)."""
        return self.store.take(np.asarray(indices))[..., : self.rules.last_step + 1, :]

    def timed(self, traces: np.ndarray, top: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The store's traces and top classes, as this game's steps and the answers at them."""
        rules, steps = self.rules, self.rules.last_step + 1
        traces = traces[..., :steps, :]
        if rules.scoring.answers_top:
            return traces, top[..., :steps]
        return traces, rules.per_trace(rules.answer, traces)


def make_game(env_id: str = "PixelReveal-v0", **keywords: Any) -> Game:
    """The game behind `gym.make(env_id, **keywords)`."""
    keywords.pop("render_mode", None)  # it changes nothing about the game
    return Game(unit=parts_of(env_id).unit, **keywords)
