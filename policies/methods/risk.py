"""A threshold with a guarantee, by Learn-then-Test (Angelopoulos et al., 2021).

The risk is the accuracy gap of Ringel et al. (2024): the share of images that are right when whole
but wrong at the stop.
"""

import numpy as np
from scipy.stats import binom

from revealgym.errors import check_number
from revealgym.game import Game
from revealgym.policies.base import Method
from revealgym.policies.methods.fixed_k import FixedK
from revealgym.policies.methods.temperature import StepTemperature, confidence_of
from revealgym.policies.methods.threshold import ConfidenceThreshold
from revealgym.policies.offline import endings, first_reaching

LEVELS = np.arange(200, -1, -1) / 200  # in the order of testing, from the latest stop


def calibrate_risk(
    game: Game,
    limit: int | None = None,
    *,
    alpha: float = 0.1,
    delta: float = 0.05,
    temperature: StepTemperature | None = None,
) -> ConfidenceThreshold | FixedK:
    """The lowest threshold whose risk is at most `alpha`, with probability 1 − `delta`.

    If none can be certified, the policy waits for the whole image, which has no risk. For the
    guarantee to hold, a `temperature` must come from other images than `game`'s.
    """
    level = certified_level(accuracy_gaps(game, limit, temperature), alpha, delta)
    if level is None:
        return FixedK(game.rules.pixels)
    return ConfidenceThreshold(float(LEVELS[level]), temperature=temperature)


def accuracy_gaps(
    game: Game, limit: int | None = None, temperature: StepTemperature | None = None
) -> np.ndarray:
    """Whether each image is right when whole but wrong at each of LEVELS, (images, levels)."""
    gaps = []
    for chunk in endings(game, limit):
        correct, confidence = chunk.correct, confidence_of(chunk.traces, temperature)
        at_stop = np.take_along_axis(correct, first_reaching(confidence, LEVELS), 1)
        gaps.append(correct[:, -1:] & ~at_stop)
    return np.concatenate(gaps)


def certified_level(gaps: np.ndarray, alpha: float, delta: float) -> int | None:
    """Test "risk > alpha" at each level in turn, and stop at the first that is not rejected.

    p = P(Binomial(n, alpha) ≤ failures). A fixed order needs no correction for multiple tests.
    """
    check_number("alpha", alpha, 0, 1)
    check_number("delta", delta, 0, 1)
    rejected = binom.cdf(gaps.sum(0), len(gaps), alpha) <= delta
    passed = int(np.logical_and.accumulate(rejected).sum())
    return passed - 1 if passed else None


METHODS = [Method("risk-controlled", ConfidenceThreshold, calibrate_risk)]
