"""Start PPO from a policy that it imitates, on states that its own choices lead to too.

That is DAgger (Ross, Gordon and Bagnell, 2011), with one update for each step.
"""

import numpy as np
import torch
from stable_baselines3 import PPO

from revealgym.game import Game
from revealgym.policies.base import Policy
from revealgym.policies.methods.network import Standardiser
from revealgym.policies.methods.values import features_last

EPISODES = 256  # side by side
LEARNING_RATE = 5e-3
BETAS = (0.9, 0.95)  # with a longer memory, some pupils learn the order and never when to stop
OWN_CHOICES = 0.2  # the share of the steps that the pupil takes


def imitate(
    model: PPO, teacher: Policy, game: Game, standardiser: Standardiser, updates: int, seed: int
) -> None:
    random = np.random.default_rng(seed)
    episodes = game.episodes(EPISODES)
    episodes.restart(np.arange(EPISODES), random)
    teacher.reset(game.rules, EPISODES)
    optimiser = torch.optim.Adam(model.policy.parameters(), LEARNING_RATE, BETAS)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, updates)
    for _ in range(updates):
        observations = episodes.observe()
        wanted = teacher(observations)
        inputs = standardiser.apply(features_last(observations, game.observation_size))
        pupil = model.policy.get_distribution(torch.from_numpy(inputs))
        optimiser.zero_grad()
        (-pupil.log_prob(torch.from_numpy(wanted)).mean()).backward()
        optimiser.step()
        schedule.step()
        is_own = random.random(EPISODES) < OWN_CHOICES
        episodes.step(np.where(is_own, pupil.sample().numpy(), wanted))
        episodes.restart(np.flatnonzero(episodes.state.ended), random)
