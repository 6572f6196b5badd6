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
from revealgym.policies.methods.levels import Stops, best_setting
from revealgym.policies.methods.temperature import StepTemperature, confidence_of, fit_temperature
from revealgym.policies.offline import Endings, Sweep, endings, first_reaching, fitting_limit, sweep

STEEPEST = 100
SLOPES = (0, 0.002, 0.01, 0.04, 0.1, 0.2, 0.4, 0.7, 1, 1.5, 2, 3, 5, 8, 16, 40, STEEPEST)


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
        self.slope = check_number("slope", self.slope, 0, STEEPEST)
        self.threshold = check_number("threshold", self.threshold, 0, 1 + self.slope)

    def act(self, observations: np.ndarray) -> np.ndarray:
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
    slopes: Sequence[float] | None = None,
    temperature: StepTemperature | None = None,
) -> ConfidenceThreshold:
    """Find the threshold and the slope that earn the most.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        slopes: The slopes to try, if not all from 0 to 100. [0] keeps the threshold constant.
        temperature: Scales the probabilities first, if given. `fit_temperature` makes one.

    Returns:
        The tuned policy.
    """
    confidences = []
    payoffs = []
    for chunk in endings(game, fitting_limit(game, limit)):
        confidences.append(confidence_of(chunk.traces, temperature, game.rules))
        payoffs.append(chunk.payoffs())
    fraction = chunk.traces[:1, :, FRACTION]
    best = best_threshold(np.concatenate(confidences), fraction, np.concatenate(payoffs), slopes)
    return ConfidenceThreshold(*best, temperature).tuned_for(game)


def best_threshold(
    confidence: np.ndarray,
    fraction: np.ndarray,
    payoffs: np.ndarray,
    slopes: Sequence[float] | None = None,
) -> tuple[float, float]:
    """The threshold and the slope for these arrays (examples, steps)."""
    stops = Stops.of(payoffs)
    by_step = np.ascontiguousarray(confidence.T)
    fractions = np.broadcast_to(fraction.T, by_step.shape)

    def tuned(slope: float, examples: slice) -> tuple[float, float]:
        scores = ConfidenceThreshold(0, slope).score(by_step[:, examples], fractions[:, examples])
        return stops.best_level(scores, 1 + slope, examples)

    if slopes is None:
        slope, threshold = best_setting(stops, SLOPES, tuned)
        return threshold, slope
    found = [(*tuned(slope, slice(None)), slope) for slope in slopes]
    return max(found, key=lambda each: each[0])[1:]


def sweep_threshold(
    game: Game, policy: ConfidenceThreshold, levels: np.ndarray, limit: int | None = None
) -> Sweep:
    """Outcomes of a policy with each of these levels as its threshold, shape (1, levels)."""

    def stops(chunk: Endings) -> Iterator[np.ndarray]:
        confidence = confidence_of(chunk.traces, policy.temperature, game.rules)
        yield first_reaching(policy.score(confidence, chunk.traces[0, :, FRACTION]), levels)

    return sweep(game, limit, stops)


def _tempered(game: Game, limit: int | None) -> ConfidenceThreshold:
    return calibrate_threshold(game, limit, temperature=fit_temperature(game, limit))


METHODS = [
    Method(
        "confidence-threshold",
        "stops once the top probability reaches a tuned level",
        ConfidenceThreshold,
        calibrate_threshold,
    ),
    Method(
        "tempered-threshold",
        "is that threshold, on recalibrated probabilities",
        ConfidenceThreshold,
        _tempered,
    ),
]
