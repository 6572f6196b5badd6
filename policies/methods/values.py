"""A learned policy that also reads the values that show."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Self

import numpy as np

from revealgym.errors import RevealError
from revealgym.observations import FEATURES
from revealgym.policies.methods.network import NetworkPolicy
from revealgym.spec import GameSpec, Observations, View
from revealgym.values import ValueCoder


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
        return cls(**settings, numbers=coder.numbers, categories=coder.categories, gaps=coder.gaps)

    @cached_property
    def _coder(self) -> ValueCoder:
        return ValueCoder(self.numbers, self.categories, self.gaps)

    def observation_in(self, game: GameSpec) -> View:
        return self._coder

    def __call__(self, observations: Observations) -> np.ndarray:
        flat = self._flat(observations)
        return self.decide(flat, flat[:, : self._inputs - len(self._coder)])

    def scores(
        self, shown: Observations, own: np.ndarray, legal: np.ndarray | None = None
    ) -> np.ndarray:
        return super().scores(features_last(self._flat(shown), own.shape[1]), own, legal)

    def _flat(self, observations: Observations) -> np.ndarray:
        if isinstance(observations, dict):
            values = self._coder.code(*values_in(observations))
            return np.concatenate([observations["probs"], values], 1)
        if observations.shape[1] != self._inputs:
            raise RevealError(
                'this agent reads the values, so it needs observation="flat" or "input", on data '
                "like that of its training"
            )
        return observations


def features_last(flat: np.ndarray, usual: int) -> np.ndarray:
    """Flat observations as a network takes them, with the values before the features."""
    if flat.shape[1] == usual:
        return flat
    first = usual - FEATURES
    return np.concatenate([flat[:, :first], flat[:, usual:], flat[:, first:usual]], 1)


def values_in(observations: Observations) -> tuple[np.ndarray, np.ndarray]:
    """From a Dict: each example's values in a row, with NaN for a missing one, and what shows."""
    if "image" in observations:
        values = observations["image"]
    else:
        values = np.where(observations["missing"] > 0, np.nan, observations["input"])
    rows = len(values)
    return values.reshape(rows, -1), observations["mask"].reshape(rows, -1) == 0
