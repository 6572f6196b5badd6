"""A learned policy that also reads the values that show, as observation="input" gives them."""

from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.observations import FEATURES
from revealgym.policies.methods.network import NetworkPolicy
from revealgym.spec import GameSpec, Observations

SAMPLE = 2000  # examples that set the mean and scale
FURTHEST = 5  # standard deviations
MOST_CATEGORIES = 32  # the commonest of a column


@dataclass(frozen=True)
class ValueCoder:
    """Standardised numbers, one-hot categories and flags for missing values. All 0 while hidden."""

    numbers: np.ndarray  # (count, 3): the position, mean and scale of each
    categories: np.ndarray  # (count, 2): a position and a code
    gaps: np.ndarray  # (count,): the positions at which a value may be missing

    @classmethod
    def of(cls, game: Game) -> "ValueCoder":
        examples = game.examples[game.sample(SAMPLE)]
        everything = np.ones((len(examples), *game.kind.cells), bool)
        values, known, missing = _flat(game.kind.observe(examples, everything, 0))
        masked = np.ma.array(values.astype(float), mask=~known)
        scale = masked.std(0).filled(0)
        numbers = np.c_[np.arange(len(scale)), masked.mean(0).filled(0), scale]
        is_number = scale > 0
        categories = []
        for column in np.flatnonzero([bool(each) for each in getattr(game.kind, "categories", ())]):
            is_number[column] = False
            codes, counts = np.unique(masked[:, column].compressed(), return_counts=True)
            commonest = codes[(-counts).argsort(kind="stable")[:MOST_CATEGORIES]]
            categories += [(column, code) for code in commonest]
        pairs = np.array(categories, np.int64).reshape(-1, 2)
        return cls(numbers[is_number], pairs, np.flatnonzero(missing.any(0)))

    @property
    def size(self) -> int:
        return len(self.numbers) + len(self.categories) + len(self.gaps)

    def joined(self, observations: Observations) -> np.ndarray:
        """The flat observations, with the coded values before their last features."""
        values, known, missing = _flat(observations)
        places, mean, scale = self.numbers.T.astype(np.float32)
        places = places.astype(np.int64)
        standardised = ((values[:, places] - mean) / scale).clip(-FURTHEST, FURTHEST)
        columns, codes = self.categories.T
        probs = observations["probs"]
        parts = [
            probs[:, :-FEATURES],
            standardised * known[:, places],
            (values[:, columns] == codes) & known[:, columns],
            missing[:, self.gaps],
            probs[:, -FEATURES:],
        ]
        return np.concatenate(parts, 1, dtype=np.float32)


def _flat(observations: Observations) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each example's values in a row, where they are known, and where they showed as missing."""
    values = observations["image" if "image" in observations else "input"]
    rows = len(values)
    shown = np.broadcast_to(observations["mask"] == 0, values.shape).reshape(rows, -1)
    missing = np.zeros_like(shown)
    if "missing" in observations:
        missing = observations["missing"].reshape(rows, -1) > 0
    return values.reshape(rows, -1), shown & ~missing, missing


@dataclass(eq=False)
class ValueNetwork(NetworkPolicy):
    """A `NetworkPolicy` behind a `ValueCoder`, whose three arrays it stores."""

    numbers: np.ndarray = field(kw_only=True)
    categories: np.ndarray = field(kw_only=True)
    gaps: np.ndarray = field(kw_only=True)
    kind = "value-network"
    reads_images = True

    @classmethod
    def of(cls, network: NetworkPolicy, coder: ValueCoder) -> Self:
        settings = {each.name: getattr(network, each.name) for each in fields(network)}
        return cls(**settings, **vars(coder))

    def observation_in(self, game: GameSpec) -> str:
        return "input"

    def __call__(self, observations: Observations) -> np.ndarray:
        if not isinstance(observations, dict):
            raise RevealError('this agent reads the values, so it needs observation="input"')
        return self.decide(observations, observations["probs"])  # type: ignore[arg-type]

    def scores(
        self, shown: Observations, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        coder = ValueCoder(self.numbers, self.categories, self.gaps)
        return super().scores(coder.joined(shown), own, legal)


def table_in(observations: Observations) -> tuple[np.ndarray, np.ndarray]:
    """The rows as a classifier reads them, with NaN for a missing value, and what shows."""
    values = np.where(observations["missing"] > 0, np.nan, observations["input"])
    return values, observations["mask"] == 0
