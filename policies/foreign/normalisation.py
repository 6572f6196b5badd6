"""Tell from what a Stable-Baselines3 model remembers whether its observations were normalised."""

from typing import Any

import numpy as np
from gymnasium import spaces


def was_normalised(space: Any, last: Any, keeps_original: bool, is_off_policy: bool) -> bool:
    """Normalised values are negative somewhere, though the model's space says that none can be.

    Args:
        space: The model's observation space.
        last: Its last observation, if it has one.
        keeps_original: Whether it also keeps an observation from before normalising.
        is_off_policy: Such a model always does. Others do only under `VecNormalize`.
    """
    if not keeps_original:
        return False
    parts = [(space, last)]
    if isinstance(space, spaces.Dict) and last is not None:
        parts = [(space[key], last[key]) for key in space]
    telling = [values for own, values in parts if values is not None and _is_never_negative(own)]
    if not telling:
        return not is_off_policy
    return any(np.min(values) < 0 for values in telling)


def _is_never_negative(space: Any) -> bool:
    return isinstance(space, spaces.Box) and bool(space.low.min() >= 0)
