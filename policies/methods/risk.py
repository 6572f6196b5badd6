"""Thresholds with a guarantee, by Learn-then-Test (Angelopoulos et al., 2021)."""

import math

import numpy as np

from revealgym.errors import RevealError, check_number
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

    The risk is the accuracy gap of Ringel et al. (2024): the share of images that the policy gets
    wrong, and would have got right by waiting to the end.

    If none can be certified, the policy waits to the end, which has no risk. For the
    guarantee to hold, a `temperature` must come from other images than `game`'s.
    """
    level = certified_level(accuracy_gaps(game, limit, temperature), alpha, delta)
    if level is None:
        return FixedK(game.rules.total).tuned_for(game)
    return ConfidenceThreshold(float(LEVELS[level]), temperature=temperature).tuned_for(game)


def accuracy_gaps(
    game: Game, limit: int | None = None, temperature: StepTemperature | None = None
) -> np.ndarray:
    """Whether stopping at each of LEVELS loses an answer that is right at the end."""
    right, at_end = _right_at_levels(game, limit, temperature)
    return at_end[:, None] & ~right


def calibrate_accuracy(
    game: Game, target: float, delta: float = 0.05, *, limit: int | None = None
) -> ConfidenceThreshold:
    """The earliest threshold whose accuracy is at least `target`, with probability 1 − `delta`.

    The guarantee is for new examples that are drawn as `game`'s were. If no threshold can be
    certified, that is an error, which says what can be.
    """
    from scipy.special import betaincinv  # a deployed policy does without SciPy

    check_number("the accuracy target", target, 0, 1)
    if not 0 < check_number("delta", delta, 0, 1) < 1:
        raise RevealError(f"delta must lie between 0 and 1, not {delta}")
    right, _ = _right_at_levels(game, limit, None)
    level = certified_level(~right, 1 - target, delta)
    if level is None:
        count, hits = len(right), int(right[:, 0].sum())
        most = math.floor(1000 * betaincinv(hits, count - hits + 1, delta)) / 1000 if hits else 0
        raise RevealError(
            f"an accuracy of {target:g} cannot be met with confidence {1 - delta:g}: the latest "
            f"threshold is right on {hits / count:.3f} of {count:,} {game.split} examples, which "
            f"certifies {most:g} at most. Lower the target, or use a better classifier"
        )
    return ConfidenceThreshold(float(LEVELS[level])).tuned_for(game)


def _right_at_levels(
    game: Game, limit: int | None, temperature: StepTemperature | None
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each answer is right at each of LEVELS, (examples, levels), and at the last step."""
    at_levels, at_end = [], []
    for chunk in endings(game, limit):
        stops = first_reaching(confidence_of(chunk.traces, temperature, game.rules), LEVELS)
        at_levels.append(np.take_along_axis(chunk.correct, stops, 1))
        at_end.append(chunk.correct[:, -1])
    return np.concatenate(at_levels), np.concatenate(at_end)


def certified_level(gaps: np.ndarray, alpha: float, delta: float) -> int | None:
    """Test "risk > alpha" at each level in turn, and stop at the first that is not rejected.

    p = P(Binomial(n, alpha) ≤ failures). A fixed order needs no correction for multiple tests.
    """
    from scipy.special import bdtr

    check_number("alpha", alpha, 0, 1)
    check_number("delta", delta, 0, 1)
    rejected = bdtr(gaps.sum(0), len(gaps), alpha) <= delta
    passed = int(np.logical_and.accumulate(rejected).sum())
    return passed - 1 if passed else None


METHODS = [Method("risk-controlled", ConfidenceThreshold, calibrate_risk)]
