"""Stable-Baselines3 policies that never pick a masked unit. They read the unit mask."""

from typing import Any

import torch
from stable_baselines3.common.distributions import Distribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from revealgym.actions import WAIT
from revealgym.rules import Rules
from revealgym.state import action_mask

NEVER = -1e8


def _masked(observations: torch.Tensor, rules: Rules) -> torch.Tensor:
    """For each action, whether its unit cannot be picked. Standardised, the mask is 1 or -1."""
    hidden = observations[:, rules.classes : rules.classes + rules.picks].numpy() > 0
    return torch.from_numpy(action_mask(rules, hidden) == 0)


class MaskedActorCritic(ActorCriticPolicy):
    def __init__(self, *args: Any, rules: Rules, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._rules = rules

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        self._latest = obs  # the step that makes the distribution is not given the observations
        return super().extract_features(obs, features_extractor)

    def get_distribution(self, obs: Any) -> Distribution:
        self._latest = obs
        return super().get_distribution(obs)

    def _get_action_dist_from_latent(self, latent_pi: torch.Tensor) -> Distribution:
        logits = self.action_net(latent_pi)
        shows = _masked(self._latest, self._rules)
        return self.action_dist.proba_distribution(logits.masked_fill(shows, NEVER))


class MaskedDQN(DQNPolicy):
    def __init__(self, *args: Any, rules: Rules, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.q_net.rules = self.q_net_target.rules = rules  # type: ignore[assignment]

    def make_q_net(self) -> QNetwork:
        return _MaskedQ(**self._update_features_extractor(self.net_args)).to(self.device)


class _MaskedQ(QNetwork):
    rules: Rules

    def forward(self, obs: Any) -> torch.Tensor:
        """A masked unit has the value of a wait, which it is. So exploring may pick one."""
        values = super().forward(obs)
        return torch.where(_masked(obs, self.rules), values[:, WAIT, None], values)
