"""Temperature scaling that depends on the step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from revealgym._support.files import sha256
from revealgym.errors import RevealError, check_number
from revealgym.game import Game
from revealgym.observations import FRACTION, TOP, probabilities_of
from revealgym.rules import Rules

KNOTS = 25
TINY = np.float32(1e-30)


@dataclass(frozen=True)
class StepTemperature:
    """A temperature at each of some revealed fractions, interpolated between them.

    Args:
        fractions: Shares of the input that show, rising from 0 to 1.
        temperatures: The temperature at each.
    """

    fractions: Sequence[float]
    temperatures: Sequence[float]

    def __post_init__(self) -> None:
        if not 0 < len(self.fractions) == len(self.temperatures):
            raise RevealError("a StepTemperature needs one temperature for each fraction")
        for fraction in self.fractions:
            check_number("a fraction", fraction, 0, 1)
        if (np.diff(self.fractions) <= 0).any():
            raise RevealError("the fractions of a StepTemperature must rise")
        for temperature in self.temperatures:
            check_number("a temperature", temperature, 1e-3, 1e3)

    def was_fitted_on(self, game: Game) -> bool:
        return vars(self).get("_examples") == sha256(game.examples)


def confidence_of(
    observations: np.ndarray, scaling: StepTemperature | None, rules: Rules | None = None
) -> np.ndarray:
    """The top probability, after scaling if there is any. The top class itself cannot change."""
    top = observations[..., TOP].copy()
    if scaling is None:
        return top
    temperature = np.interp(observations[..., FRACTION], scaling.fractions, scaling.temperatures)
    power = (1 / temperature).astype(np.float32)
    by_class = np.moveaxis(probabilities_of(observations, rules), -1, 0)
    return np.reciprocal(sum(np.exp(np.log(np.maximum(p / top, TINY)) * power) for p in by_class))


def fit_temperature(game: Game, limit: int | None = None) -> StepTemperature:
    """Find the temperature with the least log loss at each of up to 25 steps, most of them early.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.

    Returns:
        Temperatures for `ConfidenceThreshold`.
    """
    steps = np.unique(np.rint(np.linspace(0, 1, KNOTS) ** 2 * game.rules.last_step).astype(int))
    # Free units leave the share that is paid as it was, so of such steps the last has the knot.
    fractions = (game.rules.revealed[steps] / game.rules.total).astype(np.float32)
    steps = steps[np.append(np.diff(fractions) > 1e-6 * fractions[1:], True)]
    at_knots = np.concatenate([traces[:, steps] for traces, _ in game.chunks(limit)])
    logits = np.log(np.maximum(probabilities_of(at_knots, game.rules), TINY), dtype=np.float64)
    indices = game.sample(limit)
    labels = game.labels[indices]
    lengths = np.inf if game.lengths is None else game.lengths[indices]
    reach = (np.broadcast_to(lengths >= min(step, np.max(lengths)), len(labels)) for step in steps)
    temperatures = [
        _best_temperature(logits[rows, knot], labels[rows]) for knot, rows in enumerate(reach)
    ]
    fitted = StepTemperature(at_knots[0, :, FRACTION].tolist(), temperatures)
    object.__setattr__(fitted, "_examples", sha256(game.examples))
    return fitted


def _best_temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    from scipy.optimize import minimize_scalar  # a deployed policy does without SciPy
    from scipy.special import log_softmax

    def loss(log_temperature: float) -> float:
        scaled = log_softmax(logits / np.exp(log_temperature), axis=1)
        # The penalty only settles ties, as when all classes are equally likely.
        return -scaled[np.arange(len(labels)), labels].mean() + 1e-6 * log_temperature**2

    return round(float(np.exp(minimize_scalar(loss, bounds=(-3, 5), method="bounded").x)), 4)
