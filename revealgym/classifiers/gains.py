"""What a unit gained: its share of the entropy, plus its share of the expected errors.

Both follow from the probabilities before and after it, so no label is needed.
"""

import torch
from torch import Tensor

# These keep the noise of a settled episode from counting as a large gain.
LEAST_ENTROPY, LEAST_ERROR, MOST_SHARE = 0.03, 0.02, 3


def gain_loss(log_gain: Tensor, before: Tensor, after: Tensor) -> Tensor:
    """Poisson's loss of predicted gains, given the log probabilities around each step.

    Its optimum is the mean gain, and it tells small gains apart as well as large ones.
    """
    with torch.no_grad():
        then = before.exp()
        now = after.exp()
        divergence = (now * (after - before)).sum(-1)
        entropy = LEAST_ENTROPY - (then * before).sum(-1)
        top, answer = then.max(-1, keepdim=True)
        avoided = now.amax(-1) - now.gather(-1, answer)[..., 0]
        error = LEAST_ERROR + 1 - top[..., 0]
        gain = sum(share.clamp(0, MOST_SHARE) for share in (divergence / entropy, avoided / error))
    return log_gain.exp() - gain * log_gain
