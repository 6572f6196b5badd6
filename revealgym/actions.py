"""What an agent may do."""

import numpy as np
from numpy.typing import ArrayLike

from revealgym.errors import RevealError

WAIT = 0
COMMIT = 1
FIRST_PATCH = 2  # where the agent chooses, action FIRST_PATCH + i reveals unit i


def check_actions(given: ArrayLike, shape: tuple[int, ...], count: int) -> np.ndarray:
    """`given` as an array of this shape, in a game that has `count` actions."""
    actions = np.asarray(given)
    if actions.shape == (*shape, 1):  # as some trainers give them
        actions = actions[..., 0]
    if actions.shape != shape:
        raise RevealError(f"expected actions of shape {shape}, not {actions.shape}")
    if actions.dtype.kind not in "biu":
        raise RevealError(f"an action is the integer {_choices(count)}, not {actions.dtype}")
    # Read as unsigned, a negative number is huge, so one pass checks both ends.
    unsigned = actions.astype(np.int64, copy=False).view(np.uint64)
    if unsigned.size and unsigned.item(unsigned.argmax()) >= count:
        raise RevealError(f"an action is {_choices(count)}, not {actions[unsigned >= count][0]}")
    return actions


def _choices(count: int) -> str:
    if count > FIRST_PATCH:
        return f"0 (wait), 1 (commit) or 2 to {count - 1} (reveal a unit, or name a class)"
    return "0 (wait) or 1 (commit)"
