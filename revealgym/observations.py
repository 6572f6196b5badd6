"""What an agent sees: the K class probabilities, then six features, all within [0, 1].

Where the agent picks units, the unit mask (1 for each hidden one) lies between the two.
The features are indexed from the end, so `observation[..., TOP]` holds in every game.
Under observation="flat" the values follow, and `probs_in` takes them off.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from revealgym.errors import RevealError
from revealgym.rules import FEATURES, Rules

FRACTION = -6  # the share of the total price that is paid
TOP = -5  # the highest probability
MARGIN = -4  # its lead over the second highest
ENTROPY = -3  # divided by log K
HELD = -2  # the share that was paid since the top class last changed
COLUMN = -1  # share of the current row revealed

IN_CACHE = 2**15  # probabilities
FEW = 64  # observations


def probs_in(observations: Any, rules: Rules | None) -> np.ndarray:
    """The observations without the values that a Dict or a flat observation adds."""
    if isinstance(observations, dict):
        return observations["probs"]
    if rules is not None:
        return observations[..., : rules.observation_size]
    if not observations[..., TOP].all():  # no top probability is 0, and a hidden value is
        raise RevealError(
            "these observations end with values, so the game's rules must say where those begin: "
            "pass env.unwrapped.rules or, for a policy, call reset() with them"
        )
    return observations


def probabilities_of(observations: np.ndarray, rules: Rules | None = None) -> np.ndarray:
    """The predicted probabilities in observations.

    Args:
        observations: One observation, or any batch of them.
        rules: The game's rules, as `env.unwrapped.rules`. Without them, K is read from the
            observations themselves.

    Returns:
        An array (..., K).
    """
    return observations[
        ..., : rules.classes if rules else _classes_in(probs_in(observations, None))
    ]


def _classes_in(observations: np.ndarray) -> int:
    rows = observations.reshape(-1, observations.shape[-1])
    front = rows[:, :-FEATURES]
    width = rows.shape[1] - FEATURES
    # Probabilities sum to 1, and while anything is hidden the unit mask adds 1 more.
    if not len(rows) or (np.einsum("nk->n", front).max() < 1.5 and rows[:, FRACTION].min() < 1):
        return width
    # They end between their last entry above 0 and the first 1 of the unit mask.
    is_mask = front.cumsum(1) > 1.5
    most = width - int(is_mask.any(0).sum())
    least = max(np.flatnonzero((front * ~is_mask).any(0)).max(initial=0) + 1, 2)
    if least == most:
        return most
    # A mask adds no entropy, so the ENTROPY feature gives log K away.
    row = rows[rows[:, ENTROPY].argmax()].astype(float)
    sizes = np.arange(least, most + 1)
    shares = np.minimum(-_p_log_p(row[:least]).sum() / np.log(sizes), 1)
    fitting = sizes[np.isclose(shares, row[ENTROPY], rtol=1e-5, atol=1e-12)]
    if len(fitting) != 1:
        raise RevealError(
            "these observations do not show where their probabilities end and their mask begins: "
            "pass the game's rules too"
        )
    return fitting.item()


def masked_patches_of(observations: np.ndarray, rules: Rules) -> np.ndarray:
    """Which patches or columns are still hidden, in a game where the agent picks.

    Args:
        observations: One observation, or any batch of them.
        rules: The game's rules, as `env.unwrapped.rules`.

    Returns:
        A boolean array (..., units).
    """
    return probs_in(observations, rules)[..., rules.classes : -FEATURES] > 0.5


def free_units_of(observations: np.ndarray, rules: Rules) -> np.ndarray:
    """Whether each unit is hidden, and within any budget."""
    return rules.can_pick(masked_patches_of(observations, rules))


def starts_of(observations: np.ndarray, rules: Rules | None) -> np.ndarray:
    """Whether nothing shows. A unit may be free of charge, so the unit mask counts too."""
    starts = observations[:, FRACTION] == 0
    return (
        starts & masked_patches_of(observations, rules).all(1) if rules and rules.picks else starts
    )


def with_unit_mask(observations: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    classes = observations.shape[1] - FEATURES
    width = observations.shape[1] + hidden.shape[1]
    joined = np.empty((len(hidden), width), np.float32)
    as_rows(joined[:, :classes])[:] = as_rows(observations[:, :classes])
    as_rows(joined[:, classes:-FEATURES])[:] = as_rows(hidden.astype(np.float32))
    as_rows(joined[:, -FEATURES:])[:] = as_rows(observations[:, classes:])
    return joined


def as_rows(values: np.ndarray) -> np.ndarray:
    """A view with one item for each row. NumPy copies short rows far quicker so."""
    return values.view(f"V{values.shape[1] * values.itemsize}")[:, 0]


def without_unit_mask(observations: np.ndarray, rules: Rules | None) -> np.ndarray:
    """The observations as traces hold them, which is all that a rule for stopping reads."""
    if rules is None or observations.shape[-1] == rules.classes + FEATURES:
        return observations
    return np.concatenate([observations[..., : rules.classes], observations[..., -FEATURES:]], -1)


def revealed_of(observations: np.ndarray, rules: Rules) -> np.ndarray:
    """The price that was paid so far: for an image, the number of pixels that show.

    Args:
        observations: One observation, or any batch of them.
        rules: The game's rules, as `env.unwrapped.rules`.

    Returns:
        One number for each observation.
    """
    return rules.seen_at(probs_in(observations, rules)[..., FRACTION])


def step_of(observations: np.ndarray, rules: Rules) -> np.ndarray:
    """How many steps each episode has taken.

    Args:
        observations: One observation, or any batch of them.
        rules: The game's rules, as `env.unwrapped.rules`.

    Returns:
        One integer for each observation.
    """
    if rules.units.masks_unaffordable and observations.shape[-1] > rules.classes + FEATURES:
        return rules.picks - masked_patches_of(observations, rules).sum(-1)  # a price may be 0
    return rules.step_at(revealed_of(observations, rules))


@dataclass
class Leaders:
    """All that an observation takes from the steps before it. One entry for each episode."""

    label: np.ndarray  # the top class
    since: np.ndarray  # what was paid when it became that


def observe(probabilities: np.ndarray, rules: Rules) -> np.ndarray:
    """Turn probabilities (examples, steps, K) into float32 observations (examples, steps, K + 6).

    A step's observation depends on that step and earlier ones only.
    """
    return observe_after(None, probabilities, rules.untimed[: probabilities.shape[1]], rules)[0]


def observe_after(
    past: Leaders | None, probabilities: np.ndarray, seen: np.ndarray, rules: Rules
) -> tuple[np.ndarray, Leaders]:
    """`observe` for steps that follow `past`, with `seen` paid at each."""
    examples, steps, classes = probabilities.shape
    revealed = seen.astype(np.float32)
    # Class-major, because NumPy is slow along a short last axis.
    columns = np.empty((classes + FEATURES, examples, steps), np.float32)
    by_class = columns[:classes]
    by_class[:] = probabilities.transpose(2, 0, 1)

    leader, top, second, entropy = _summaries(by_class)
    past = past or Leaders(leader[:, 0], np.zeros(examples, np.float32))
    changed = leader != np.concatenate([past.label[:, None], leader[:, :-1]], axis=1)
    last_change = np.maximum.accumulate(np.where(changed, revealed, past.since[:, None]), axis=1)

    columns[FRACTION] = revealed / rules.total
    columns[TOP] = top
    columns[MARGIN] = top - second
    columns[ENTROPY] = np.minimum(np.maximum(entropy / np.float32(np.log(classes)), 0), 1)
    columns[HELD] = (revealed - last_change) / rules.total
    columns[COLUMN] = rules.along_line(revealed)
    observations = np.ascontiguousarray(columns.transpose(1, 2, 0))
    return observations, Leaders(leader[:, -1], last_change[:, -1])


def _summaries(by_class: np.ndarray) -> tuple[np.ndarray, ...]:
    """The top class, the two highest probabilities and the entropy. Both ways round alike."""
    if by_class[0].size <= FEW:  # then the number of calls is all that counts
        ranked = np.sort(by_class, 0)
        entropy = -_p_log_p(by_class).cumsum(0)[-1]
        return by_class.argmax(0).astype(np.int16), ranked[-1], ranked[-2], entropy
    top = by_class[0].copy()
    second = np.zeros_like(by_class[0])
    leader = np.zeros(top.shape, np.int16)
    for label in range(1, len(by_class)):
        np.maximum(leader, (by_class[label] > top) * np.int16(label), out=leader)
        np.maximum(second, np.minimum(top, by_class[label]), out=second)
        np.maximum(top, by_class[label], out=top)
    if by_class.size <= IN_CACHE:
        return leader, top, second, -np.add.reduce(_p_log_p(by_class))
    return leader, top, second, -sum(map(_p_log_p, by_class), np.zeros_like(top))


def _p_log_p(values: np.ndarray) -> np.ndarray:
    return values * np.log(np.maximum(values, np.float32(1e-20)))


def with_risk(observations: np.ndarray, rules: Rules) -> np.ndarray:
    """One more entry, for learners whose answer weighs costs: `Rules.risk`."""
    seen = rules.seen_at(observations[..., FRACTION])
    risk = rules.risk(observations[..., : rules.classes], seen)
    return np.concatenate([observations, risk[..., None]], -1)
