"""Thresholds with a guarantee, by Learn-then-Test (Angelopoulos et al., 2021)."""

import bisect
import math

import numpy as np

from revealgym.classifiers.own.declarations import DECLARE
from revealgym.errors import RevealError, check_number
from revealgym.game import Game
from revealgym.policies.base import Method
from revealgym.policies.methods.fixed_k import FixedK
from revealgym.policies.methods.temperature import StepTemperature, confidence_of
from revealgym.policies.methods.threshold import ConfidenceThreshold
from revealgym.policies.offline import endings, first_reaching

# In the order of testing, from the latest stop. A guarantee needs levels that no data has chosen,
# and a rare class needs many close to 1.
LEVELS = np.r_[1, (1 - np.geomspace(1e-6, 0.004, 25)).round(7), np.arange(199, -1, -1) / 200]


def calibrate_risk(
    game: Game,
    limit: int | None = None,
    *,
    alpha: float = 0.1,
    delta: float = 0.05,
    temperature: StepTemperature | None = None,
) -> ConfidenceThreshold | FixedK:
    """Find the lowest threshold whose risk is provably at most `alpha`.

    The risk is the accuracy gap of Ringel and others (2024): the share of examples that the policy
    gets wrong, and would have got right by waiting to the end.

    Args:
        game: The game, on the split to fit on.
        limit: Use only this many examples. By default, all of the split.
        alpha: The highest risk to allow.
        delta: The chance that the guarantee fails.
        temperature: Scales the probabilities first, if given. `fit_temperature` makes one. It must
            come from another split.

    Returns:
        The certified policy. If no threshold can be certified, one that waits to the end.
    """
    if temperature is not None and temperature.was_fitted_on(game):
        raise RevealError(
            "the temperature was fitted on these same examples, which would void the guarantee: "
            "fit it on another split"
        )
    groups = game.groups[game.sample(limit)]
    level = certified_level(accuracy_gaps(game, limit, temperature), alpha, delta, groups)
    if level is None:
        has_free_end = game.rules.step_at(game.rules.total) < game.rules.last_step
        return FixedK(game.rules.total, game.rules.last_step if has_free_end else 0).certified_for(
            game
        )
    return ConfidenceThreshold(float(LEVELS[level]), temperature=temperature).certified_for(game)


def accuracy_gaps(
    game: Game, limit: int | None = None, temperature: StepTemperature | None = None
) -> np.ndarray:
    """Whether stopping at each of LEVELS loses an answer that is right at the end."""
    right, at_end = _right_at_levels(game, limit, temperature)
    return at_end[:, None] & ~right


def calibrate_accuracy(
    game: Game, target: float, delta: float = 0.05, *, limit: int | None = None
) -> ConfidenceThreshold:
    """Find the earliest threshold whose accuracy is provably at least `target`.

    The guarantee is for new examples that are drawn as the game's were. If no threshold can be
    certified, the error says what accuracy can be.

    Args:
        game: The game, on the split to fit on.
        target: The accuracy to reach, from 0 to 1.
        delta: The chance that the guarantee fails.
        limit: Use only this many examples. By default, all of the split.

    Returns:
        The certified policy.
    """
    check_number("the accuracy target", target, 0, 1)
    if not 0 < check_number("delta", delta, 0, 1) < 1:
        raise RevealError(f"delta must lie between 0 and 1, not {delta}")
    right, _ = _right_at_levels(game, limit, None)
    groups = game.groups[game.sample(limit)]
    level = certified_level(~right, 1 - target, delta, groups)
    if level is None:
        # The first of these that the latest threshold cannot certify ends the search.
        most = bisect.bisect(
            range(1, 1000), delta, key=lambda t: _p_values(~right[:, :1], 1 - t / 1000, groups)[0]
        )
        scored = f"{len(right):,} {game.split} examples"
        count = len(np.unique(groups))
        if count < len(right):
            scored += f" in {count:,} groups"
        raise RevealError(
            f"an accuracy of {target:g} cannot be met with confidence {1 - delta:g}: the latest "
            f"threshold is right on {right[:, 0].mean():.3f} of {scored}, which "
            f"certifies {most / 1000:g} at most. Lower the target, or use a better classifier"
        )
    return ConfidenceThreshold(float(LEVELS[level])).certified_for(game)


def _right_at_levels(
    game: Game, limit: int | None, temperature: StepTemperature | None
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each answer is right at each of LEVELS, (examples, levels), and at the last step."""
    if game.may_be_known:
        raise RevealError(
            f"a guarantee needs examples that the classifier {game.classifier.identity.name} has "
            f'never seen, and "{game.split}" holds official training images: {DECLARE}'
        )
    at_levels = []
    at_end = []
    for chunk in endings(game, limit):
        stops = first_reaching(confidence_of(chunk.traces, temperature, game.rules), LEVELS)
        at_levels.append(np.take_along_axis(chunk.correct, stops, 1))
        at_end.append(chunk.correct[:, -1])
    return np.concatenate(at_levels), np.concatenate(at_end)


def certified_level(
    losses: np.ndarray, alpha: float, delta: float, groups: np.ndarray | None = None
) -> int | None:
    """Test "risk > alpha" at each level in turn, and stop at the first that is not rejected.

    `losses` is (examples, levels). A fixed order needs no correction for multiple tests.
    """
    check_number("alpha", alpha, 0, 1)
    check_number("delta", delta, 0, 1)
    rejected = _p_values(losses, alpha, groups) <= delta
    passed = int(np.logical_and.accumulate(rejected).sum())
    return passed - 1 if passed else None


def _p_values(losses: np.ndarray, alpha: float, groups: np.ndarray | None) -> np.ndarray:
    """For independent examples, P(Binomial(n, alpha) ≤ failures). Else the groups are counted."""
    from scipy.special import bdtr  # a deployed policy does without SciPy

    if groups is None or len(np.unique(groups)) == len(losses):
        return bdtr(losses.sum(0), len(losses), alpha)
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    # The risk of a new group, and that of a new example, for which large groups weigh more.
    by_group = (1 / sizes[members]) @ losses / len(sizes)
    by_example = losses.mean(0)
    effective_count = int(sizes.sum() ** 2 / np.square(sizes).sum())  # Kish's
    return np.maximum(
        _hoeffding_bentkus(by_group, len(sizes), alpha),
        _hoeffding_bentkus(by_example, effective_count, alpha),
    )


def _hoeffding_bentkus(risks: np.ndarray, count: int, alpha: float) -> np.ndarray:
    """The p-value of Bates et al. (2021), for the mean of `count` losses from 0 to 1."""
    from scipy.special import bdtr, rel_entr

    below = np.minimum(risks, alpha)
    hoeffding = np.exp(-count * (rel_entr(below, alpha) + rel_entr(1 - below, 1 - alpha)))
    failures = np.ceil((count * risks).round(9)).astype(np.int64)
    return np.minimum(hoeffding, math.e * bdtr(failures, count, alpha))


METHODS = [
    Method(
        "risk-controlled",
        "stops at the earliest threshold that provably loses few right answers",
        ConfidenceThreshold,
        calibrate_risk,
        by_default=lambda game: not game.may_be_known,
    )
]
