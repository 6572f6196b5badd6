"""Stable-Baselines3 policies that never pick a patch that shows. They read its mark."""

from typing import Any

import torch
from stable_baselines3.common.distributions import Distribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from revealgym.actions import FIRST_UNIT, WAIT

NEVER = -1e8


def _shows(observations: torch.Tensor, classes: int, actions: int) -> torch.Tensor:
    """For each action, whether it is for a patch that shows. Standardised, its mark is -1."""
    marks = observations[:, classes : classes + actions - FIRST_UNIT]
    return torch.nn.functional.pad(marks < 0, (FIRST_UNIT, 0))


class MaskedActorCritic(ActorCriticPolicy):
    def __init__(self, *args: Any, classes: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._classes = classes

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        self._latest = obs  # the step that makes the distribution is not given the observations
        return super().extract_features(obs, features_extractor)

    def _get_action_dist_from_latent(self, latent_pi: torch.Tensor) -> Distribution:
        logits = self.action_net(latent_pi)
        shows = _shows(self._latest, self._classes, logits.shape[1])
        return self.action_dist.proba_distribution(logits.masked_fill(shows, NEVER))


class MaskedDQN(DQNPolicy):
    def __init__(self, *args: Any, classes: int, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.q_net.classes = self.q_net_target.classes = classes  # type: ignore[assignment]

    def make_q_net(self) -> QNetwork:
        return _MaskedQ(**self._update_features_extractor(self.net_args)).to(self.device)


class _MaskedQ(QNetwork):
    classes: int

    def forward(self, obs: Any) -> torch.Tensor:
        """A patch that shows has the value of a wait, which it is. So exploring may pick one."""
        values = super().forward(obs)
        return torch.where(
            _shows(obs, self.classes, values.shape[1]), values[:, WAIT, None], values
        )
