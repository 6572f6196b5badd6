"""A policy of your own, with or without memory.

From this folder: revealgym benchmark --policy own_policy:clear_lead --policy own_policy:Average
"""

import numpy as np

import revealgym as rg
from revealgym.observations import MARGIN, TOP
from revealgym.rules import Rules


def clear_lead(observations: np.ndarray) -> np.ndarray:
    return observations[:, MARGIN] > 0.6


class Average(rg.policies.Policy):
    """Commit once a running average of the top probability is high."""

    def reset(self, rules: Rules, episodes: int) -> None:
        self.average = np.zeros(episodes)

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        self.average += 0.3 * (observations[:, TOP] - self.average)
        return self.average > 0.75


if __name__ == "__main__":
    for policy in (clear_lead, Average()):
        print(f"reward {rg.evaluate(policy, split='val', limit=300).mean_reward:.1f}")
