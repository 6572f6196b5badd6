"""What an agent sees: the K class probabilities, then six features, all within [0, 1].

Where the agent chooses patches, a mark for each patch (1 while it is masked) lies between the two.
The features are indexed from the end, so `observation[..., TOP]` holds in every game.
"""

import math
from dataclasses import dataclass

import numpy as np

from revealgym.errors import RevealError
from revealgym.rules import Rules

FRACTION = -6  # share of the pixels revealed
TOP = -5  # the highest probability
MARGIN = -4  # its lead over the second highest
ENTROPY = -3  # divided by log K
HELD = -2  # pixels revealed since the top class last changed, as a share of all pixels
COLUMN = -1  # share of the current row revealed
FEATURES = 6

FEW = 64  # observations


def probabilities_of(observations: np.ndarray, rules: Rules | None = None) -> np.ndarray:
    """The K probabilities. Without `rules`, K is read from the observations themselves."""
    return observations[..., : rules.classes if rules else _classes_in(observations)]


def _classes_in(observations: np.ndarray) -> int:
    front = observations[..., :-FEATURES]
    if np.einsum("...k->...", front).max(initial=0) < 1.5:  # no patch is marked
        return front.shape[-1]
    # Marks are 0 or 1, so they add no entropy. The ENTROPY feature then gives log K away.
    row = np.unravel_index(observations[..., ENTROPY].argmax(), front.shape[:-1])
    values, share = front[row][front[row] > 0].astype(float), observations[row][ENTROPY]
    if share < 1e-12:
        raise RevealError("these observations have patch marks: pass the game's rules too")
    return round(math.exp(-(values * np.log(values)).sum() / share))


def masked_patches_of(observations: np.ndarray, rules: Rules) -> np.ndarray:
    """Whether each patch is still masked."""
    return observations[..., rules.classes : -FEATURES] > 0.5


def with_marks(observations: np.ndarray, marks: np.ndarray) -> np.ndarray:
    parts = observations[..., :-FEATURES], marks, observations[..., -FEATURES:]
    return np.concatenate(parts, -1, dtype=np.float32)


def without_marks(observations: np.ndarray, rules: Rules | None) -> np.ndarray:
    """The observations as traces hold them, which is all that a rule for stopping reads."""
    if rules is None or observations.shape[-1] == rules.classes + FEATURES:
        return observations
    return np.concatenate([observations[..., : rules.classes], observations[..., -FEATURES:]], -1)


def revealed_of(observations: np.ndarray, rules: Rules) -> np.ndarray:
    return np.rint(observations[..., FRACTION] * rules.pixels).astype(np.int64)


def step_of(observations: np.ndarray, rules: Rules) -> np.ndarray:
    return rules.step_at(revealed_of(observations, rules))


@dataclass
class Leaders:
    """All that an observation takes from the steps before it. One entry for each episode."""

    label: np.ndarray  # the top class
    since: np.ndarray  # the pixels that showed when it became that


def observe(probabilities: np.ndarray, rules: Rules) -> np.ndarray:
    """Turn probabilities (images, steps, K) into float32 observations (images, steps, K + 6).

    A step's observation depends on that step and earlier ones only.
    """
    return observe_after(None, probabilities, rules.untimed[: probabilities.shape[1]], rules)[0]


def observe_after(
    past: Leaders | None, probabilities: np.ndarray, seen: np.ndarray, rules: Rules
) -> tuple[np.ndarray, Leaders]:
    """`observe` for steps that follow `past`, with `seen` pixels showing at each."""
    images, steps, classes = probabilities.shape
    revealed = seen.astype(np.float32)
    # Class-major, because NumPy is slow along a short last axis.
    columns = np.empty((classes + FEATURES, images, steps), np.float32)
    by_class = columns[:classes]
    by_class[:] = probabilities.transpose(2, 0, 1)

    leader, top, second, entropy = _summaries(by_class)
    past = past or Leaders(leader[:, 0], np.zeros(images, np.float32))
    changed = leader != np.concatenate([past.label[:, None], leader[:, :-1]], axis=1)
    last_change = np.maximum.accumulate(np.where(changed, revealed, past.since[:, None]), axis=1)

    columns[FRACTION] = revealed / rules.pixels
    columns[TOP] = top
    columns[MARGIN] = top - second
    columns[ENTROPY] = np.minimum(np.maximum(entropy / np.float32(np.log(classes)), 0), 1)
    columns[HELD] = (revealed - last_change) / rules.pixels
    columns[COLUMN] = revealed % rules.order.line / rules.order.line
    observations = np.ascontiguousarray(columns.transpose(1, 2, 0))
    return observations, Leaders(leader[:, -1], last_change[:, -1])


def _summaries(by_class: np.ndarray) -> tuple[np.ndarray, ...]:
    """The top class, the two highest probabilities and the entropy. Both ways round alike."""
    if by_class[0].size <= FEW:  # then the number of calls is all that counts
        ranked, entropy = np.sort(by_class, 0), -_p_log_p(by_class).cumsum(0)[-1]
        return by_class.argmax(0).astype(np.int16), ranked[-1], ranked[-2], entropy
    top, second = by_class[0].copy(), np.zeros_like(by_class[0])
    leader = np.zeros(top.shape, np.int16)
    for label in range(1, len(by_class)):
        np.maximum(leader, (by_class[label] > top) * np.int16(label), out=leader)
        np.maximum(second, np.minimum(top, by_class[label]), out=second)
        np.maximum(top, by_class[label], out=top)
    return leader, top, second, -sum(map(_p_log_p, by_class), np.zeros_like(top))


def _p_log_p(values: np.ndarray) -> np.ndarray:
    return values * np.log(np.maximum(values, np.float32(1e-20)))


def with_risk(observations: np.ndarray, rules: Rules) -> np.ndarray:
    """One more entry, for learners whose answer weighs costs: `Rules.risk`."""
    risk = rules.risk(observations[..., : rules.classes], revealed_of(observations, rules))
    return np.concatenate([observations, risk[..., None]], -1)
