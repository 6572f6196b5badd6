"""Build each algorithm's Stable-Baselines3 model, and read the greedy policy out of it."""

import math
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecEnv

from revealgym.policies.agents.config import DQN_ROLLOUT
from revealgym.policies.agents.masking import MaskedActorCritic, MaskedDQN
from revealgym.policies.methods.network import NetworkPolicy, from_action_scores
from revealgym.rules import FIRST_PATCH, Rules


def build_model(venv: VecEnv, config: Any, rules: Rules) -> PPO | DQN:
    """`config` is a completed `AgentConfig`."""
    masked = bool(rules.picks)
    shared: dict[str, Any] = {
        "gamma": 1.0,  # the reward already pays for being early
        "learning_rate": lambda remaining: config.learning_rate * max(remaining, 0),
        "batch_size": config.batch_size,
        "n_steps": config.n_steps,
        "policy_kwargs": {
            "net_arch": [config.width] * 2,
            **({"rules": rules} if masked else {}),
        },
        "seed": config.seed,
        "device": "cpu",  # networks this small are slower on a GPU
    }
    if config.algo == "dqn":
        return DQN(
            MaskedDQN if masked else "MlpPolicy",
            venv,
            buffer_size=500_000,
            learning_starts=0,
            train_freq=DQN_ROLLOUT,
            target_update_interval=100 * config.n_envs,
            exploration_initial_eps=0.2,
            exploration_final_eps=0.02,
            **shared,
        )
    model = PPO(
        MaskedActorCritic if masked else "MlpPolicy",
        venv,
        ent_coef=config.entropy,
        n_epochs=config.n_epochs,
        gae_lambda=config.gae_lambda,
        **shared,
    )
    stops = torch.from_numpy(rules.stops(np.arange(rules.actions)))
    with torch.no_grad():  # all the ways to stop share the chance that the bias gives
        bias: Any = model.policy.action_net.bias
        bias[stops] = config.start_bias - math.log(stops.sum())
    return model


def greedy_policy(model: PPO | DQN) -> NetworkPolicy:
    if isinstance(model, DQN):
        modules = list(model.q_net.q_net)
        activation = "relu"
    else:
        modules = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
        activation = "tanh"
    layers = [(m.weight, m.bias) for m in modules if isinstance(m, torch.nn.Linear)]
    choice = "masked" if isinstance(model, DQN) else "pooled"
    if len(layers[-1][1]) == FIRST_PATCH:
        choice = "top"
    return from_action_scores(layers, activation, type(model).__name__.lower(), choice)
