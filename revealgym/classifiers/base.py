"""The classifier's contract. `classify` is all of it, and quicker routes are optional overrides."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from revealgym._support.files import sha256
from revealgym._support.formats import Json
from revealgym.data import Dataset
from revealgym.data.normalisation import PrefixScaling
from revealgym.data.ranges import Ranges
from revealgym.errors import RevealError
from revealgym.kinds.base import Kind
from revealgym.rules import Rules
from revealgym.state import State
from revealgym.units import Units, even_steps


class Processor(str):
    """Stands in for torch.device("cpu") without importing torch. It has its `type`."""

    type = "cpu"


CPU = Processor("cpu")
Normalisation = tuple[tuple[float, ...], tuple[float, ...]]  # means and deviations, by channel


@dataclass(frozen=True)
class Identity:
    name: str
    sha256: str  # of the weights, or else of some outputs
    cacheable: bool = False  # whether the hash decides every output
    class_names: tuple[str, ...] = ()  # where it knows them
    dataset: str = ""  # the name of what it was fitted on, and the hash of those examples
    fit_sha256: str = ""
    fitted: Callable[[], np.ndarray] | None = field(default=None, compare=False)  # fingerprints
    former_sha256: str = ""  # what an earlier release called it, whose fit has changed since
    # For a user's code, which no hash covers: the fingerprint of its outputs, by probe.
    output_fingerprints: dict[str, list[float]] = field(default_factory=dict, compare=False)
    ranges: Ranges = field(default=(), compare=False)  # of the values that it was fitted on
    # For a user's model, as they declared it: "fit" or "all" of the official training images.
    trained_on: str | None = field(default=None, compare=False)

    def anonymous(self) -> "Identity":
        """With nothing that tells which examples the classifier was fitted on."""
        return replace(self, fit_sha256="", fitted=None)


def output_fingerprint(probabilities: np.ndarray) -> list[float]:
    """A few numbers that move with any output. Unlike a hash, they survive other rounding."""
    logs = np.log(probabilities.ravel().astype(float) + 1e-6)
    signs = np.random.RandomState(0).choice([-1, 1], (4, len(logs)))
    return (signs @ logs / np.sqrt(len(logs))).round(5).tolist()


class Source(ABC):
    """Where probabilities come from: a `Classifier`, or traces that were precomputed."""

    identity: Identity
    kind: Kind  # of the examples that it reads
    classes: int
    fill: float | None = None  # what it reads in hidden cells, if it reads them
    device: Any = CPU  # or a torch.device
    data_classes: tuple[str, ...] = ()  # those of the data that a user's model was loaded for
    batch = 1  # examples in one pass; fewer cost as much
    any_order = True  # or else it reads the cells only in the order in which they are stored
    is_portable = True  # whether it survives the move to another process
    is_exact = False  # whether its probabilities are the true ones
    is_blind = False  # whether they are the same whatever shows
    scaling: PrefixScaling | None = None  # what it does to each prefix of a series first
    normalize: Normalisation | None = None  # what it does to pixels first

    @property
    def cache_key(self) -> str | None:
        """A hash that decides every output, if there is one."""
        return self.identity.sha256 if self.identity.cacheable else None

    @abstractmethod
    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        """Probabilities, float32 (N, steps, K), with `counts[step]` cells shown. The counts rise.

        `rank` says for each cell how many appear before it, if they are out of their own order.
        """

    @abstractmethod
    def reader(self, rules: Rules, count: int, exact: bool = False) -> "Reader":
        """For `count` episodes in progress. An `exact` one also rounds as the traces do."""

    def cutting(self, unit: str) -> dict[str, Any]:
        """Its own defaults for the keywords that cut an example into units."""
        return {}

    def check(self, rules: Rules) -> None:
        """Refuse a game that it cannot read."""
        if not self.any_order and (rules.picks or not rules.units.in_own_order):
            raise RevealError(
                f"the classifier {self.identity.name} reads pixels in raster order only. For "
                "patches or another order, choose masked, plain or a module of your own"
                + (", or leave the classifier out" if rules.picks else "")
            )

    def for_split(self, data: Dataset, split: str, units: Units) -> tuple["Source", np.ndarray]:
        """What gives the probabilities of a split's examples, and the form in which it takes them.

        A classifier that was fitted on that split answers with its out-of-fold predictions.
        """
        return self, data.split(split)[0]

    def own_model(self) -> tuple[object, Json | None]:
        """For a user's model: that object. For an estimator: its fits, and what they need."""
        return self, None

    def for_deployment(self) -> "Source":
        """This classifier with nothing that it knows of single training examples."""
        return self

    def save(self, folder: Path) -> bool:
        """Write a folder that `load_classifier` reads, if this is one of ours."""
        return False

    def __deepcopy__(self, memo: object) -> "Source":
        return self  # Gymnasium copies keywords for every wrapper, and nothing here changes.

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.identity.name!r}, fill={self.fill})"


class Classifier(Source):
    """A subclass sets `identity`, `kind` and `classes`, and writes `classify`."""

    is_quick = False  # whether a step costs microseconds, so that a search may take millions

    @abstractmethod
    def classify(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """Classify examples of which only a part shows.

        Args:
            examples: A batch in the form of `Dataset.split`, with 0 in every hidden value.
            shown: For each example, whether each pixel, time point or column shows.

        Returns:
            The probabilities, (N, K).
        """

    def trace(
        self, examples: np.ndarray, counts: np.ndarray, rank: np.ndarray | None = None
    ) -> np.ndarray:
        """Classify examples at each step of their appearing.

        Args:
            examples: A batch in the form of `Dataset.split`.
            counts: How many pixels, time points or columns show at each step, in rising order.
            rank: For each of those, how many appear before it. By default, they keep their own
                order.

        Returns:
            The probabilities, float32 (N, steps, K).
        """
        rank = self.kind.own_order if rank is None else rank
        traces = np.empty((len(examples), len(counts), self.classes), np.float32)
        for step, count in enumerate(counts):
            shown = np.broadcast_to(rank < count, (len(examples), *rank.shape))
            traces[:, step] = self.classify(self.kind.blank(examples, shown), shown)
        return traces

    def classify_with_each(
        self, examples: np.ndarray, shown: np.ndarray, additions: np.ndarray
    ) -> np.ndarray:
        """Probabilities (additions, N, K), with the cells `shown` and those of one addition."""
        masks = (np.broadcast_to(shown | new, (len(examples), *shown.shape)) for new in additions)
        return np.stack([self.classify(self.kind.blank(examples, mask), mask) for mask in masks])

    def reader(self, rules: Rules, count: int, exact: bool = False) -> "Reader":
        return Reader(self.classify, self.kind, rules)


Own = TypeVar("Own", bound=Classifier)


def with_output_fingerprints(classifier: Own, examples: np.ndarray) -> Own:
    """Note what a user's code does: on real examples, and on made-up ones for a `Stream`."""
    kind = classifier.kind
    found = {}
    for probe in filter(len, (kind.made_up(2), examples[:8])):
        with contextlib.suppress(RevealError):
            traces = classifier.trace(probe, even_steps(kind.size, 4)[1:])
            found[sha256(probe)[:8]] = output_fingerprint(traces)
    classifier.identity = replace(classifier.identity, output_fingerprints=found)
    return classifier


class Reader:
    """Probabilities for episodes in progress. This one keeps nothing, and classifies afresh."""

    def __init__(self, classify: Callable[..., np.ndarray], kind: Kind, rules: Rules) -> None:
        self._classify = classify
        self._kind = kind
        self._rules = rules

    @cached_property
    def prior(self) -> np.ndarray:
        """The probabilities (K,) before anything shows."""
        kind = self._kind
        return self._predict(
            np.zeros((1, *kind.shape), kind.dtype), np.zeros((1, *kind.cells), bool)
        )[0]

    def start(self, slots: np.ndarray) -> None:
        """These slots have new episodes."""

    def read(self, examples: np.ndarray, state: State, slots: np.ndarray) -> np.ndarray:
        """The probabilities (slots, K) of episodes that have just moved one step."""
        return self._predict(examples[state.index[slots]], state.shown(slots))

    def read_one(self, example: np.ndarray, taken: np.ndarray, unit: int) -> np.ndarray:
        """`read` for the single environment, after it picked `unit`. `taken` is as in `State`."""
        return self._predict(example[None], taken[None, self._rules.units.of_cell] > 0)[0]

    def _predict(self, examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        return self._classify(self._kind.blank(examples, shown), shown)


def reader_of_traces(classifier: Classifier, rules: Rules) -> Reader:
    """A pass rounds by the steps that it is asked for, so an exact reader asks for all."""

    def classify(examples: np.ndarray, shown: np.ndarray) -> np.ndarray:
        steps = rules.units.counts.searchsorted(shown.reshape(len(shown), -1).sum(1))
        return classifier.trace(examples, *rules.units.schedule)[np.arange(len(steps)), steps]

    return Reader(classify, classifier.kind, rules)
