"""Stop once the classifier is confident enough."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from revealgym._support.formats import Json
from revealgym.errors import check_number
from revealgym.game import Game
from revealgym.observations import FRACTION
from revealgym.policies.base import Method, Savable
from revealgym.policies.methods.temperature import StepTemperature, confidence_of, fit_temperature
from revealgym.policies.offline import Endings, Sweep, first_reaching, sweep

THRESHOLDS = np.arange(0, 151) / 100
SLOPES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0)


@dataclass
class ConfidenceThreshold(Savable):
    """Commit once the top probability reaches `threshold - slope * fraction revealed`.

    Args:
        threshold: The level before anything shows.
        slope: How far the level falls over a whole example.
        temperature: Scales the probabilities first, if given. `fit_temperature` makes one.
    """

    threshold: float
    slope: float = 0.0
    temperature: StepTemperature | None = None
    kind = "confidence-threshold"
    memoryless = True

    def __post_init__(self) -> None:
        self.slope = check_number("slope", self.slope, 0, 100)
        self.threshold = check_number("threshold", self.threshold, 0, 1 + self.slope)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        confidence = confidence_of(observations, self.temperature, self._rules)
        score = self.score(confidence, observations[..., FRACTION])
        return (score >= np.float32(self.threshold)).astype(np.int64)

    def score(self, confidence: np.ndarray, fraction: np.ndarray) -> np.ndarray:
        """What must reach `threshold`."""
        return confidence + np.float32(self.slope) * fraction

    @classmethod
    def from_state(cls, settings: Json, arrays: Mapping[str, np.ndarray]) -> Self:
        if settings.get("temperature") is not None:
            settings = settings | {"temperature": StepTemperature(**settings["temperature"])}
        return super().from_state(settings, arrays)


def calibrate_threshold(
    game: Game,
    limit: int | None = None,
    *,
    slopes: Sequence[float] = SLOPES,
    temperature: StepTemperature | None = None,
) -> ConfidenceThreshold:
    """Find the threshold, in steps of 0.01, and the slope that earn the most.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        slopes: The slopes to try. [0] keeps the threshold constant.
        temperature: Scales the probabilities first, if given. `fit_temperature` makes one.

    Returns:
        The tuned policy.
    """
    slope, level = sweep_threshold(game, limit, slopes=slopes, temperature=temperature).best
    threshold = min(float(THRESHOLDS[level]), 1 + slopes[slope])
    return ConfidenceThreshold(threshold, slopes[slope], temperature).tuned_for(game)


def sweep_threshold(
    game: Game,
    limit: int | None = None,
    *,
    slopes: Sequence[float] = SLOPES,
    temperature: StepTemperature | None = None,
) -> Sweep:
    """Outcomes of each slope at each of THRESHOLDS, shape (slopes, thresholds)."""

    def stops(chunk: Endings) -> Iterator[np.ndarray]:
        confidence = confidence_of(chunk.traces, temperature, game.rules)
        for slope in slopes:
            scores = ConfidenceThreshold(0, slope).score(confidence, chunk.traces[0, :, FRACTION])
            yield first_reaching(scores, THRESHOLDS)

    return sweep(game, limit, stops)


def _tempered(game: Game, limit: int | None) -> ConfidenceThreshold:
    return calibrate_threshold(game, limit, temperature=fit_temperature(game, limit))


METHODS = [
    Method("confidence-threshold", ConfidenceThreshold, calibrate_threshold),
    Method("tempered-threshold", ConfidenceThreshold, _tempered),
]
