"""PPO in one file, on the native vector environment.

The manner is CleanRL's (Huang et al., 2022): all of the algorithm, to be read from top to bottom.
"""

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import revealgym as rg

COPIES, STEPS, ROLLOUTS = 256, 32, 80
EPOCHS, BATCH_SIZE, LEARNING_RATE = 4, 1024, 3e-3
LAMBDA, CLIP, ENTROPY_BONUS = 0.9, 0.2, 0.01
PIXELS = 784  # the largest reward


def network(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    )


torch.set_num_threads(1)
torch.manual_seed(0)
# The default mode spends a step on each reset, which would have to be kept out of the loss.
envs = gym.make_vec("RowReveal-v0", COPIES, autoreset_mode="SameStep")
(features,) = envs.single_observation_space.shape
actor, critic = network(features, envs.single_action_space.n), network(features, 1)
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], LEARNING_RATE)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, ROLLOUTS)


@torch.no_grad()
def collect(observation: torch.Tensor) -> tuple[list[torch.Tensor], torch.Tensor]:
    """Play on from `observation`. Return the samples, and the observation to go on from."""
    steps = []
    for _ in range(STEPS):
        policy = Categorical(logits=actor(observation))
        action = policy.sample()
        following, reward, ended = map(torch.tensor, envs.step(action.numpy())[:3])
        steps.append((observation, action, policy.log_prob(action), reward.float() / PIXELS, ended))
        observation = following
    observations, actions, log_probs, rewards, ended = map(torch.stack, zip(*steps, strict=True))

    # Generalised advantage estimation, with no discount: the reward already charges for time.
    values = critic(torch.cat([observations, observation[None]])).squeeze(-1)
    advantages = rewards + ~ended * values[1:] - values[:-1]
    for step in reversed(range(STEPS - 1)):
        advantages[step] += LAMBDA * ~ended[step] * advantages[step + 1]
    samples = observations, actions, log_probs, advantages, advantages + values[:-1]
    return [each.flatten(0, 1) for each in samples], observation


def loss(observations, actions, old_log_probs, advantages, returns) -> torch.Tensor:
    policy = Categorical(logits=actor(observations))
    ratio = (policy.log_prob(actions) - old_log_probs).exp()
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
    value_error = (critic(observations).squeeze(-1) - returns).square()
    return (value_error - gain - ENTROPY_BONUS * policy.entropy()).mean()


def greedy(observations: np.ndarray) -> np.ndarray:
    return actor(torch.tensor(observations)).argmax(1).numpy()


observation = torch.tensor(envs.reset(seed=0)[0])
for _ in range(ROLLOUTS):
    samples, observation = collect(observation)
    for _ in range(EPOCHS):
        for batch in torch.randperm(COPIES * STEPS).split(BATCH_SIZE):
            optimizer.zero_grad()
            loss(*(each[batch] for each in samples)).backward()
            optimizer.step()
    schedule.step()

print(f"reward {rg.evaluate(greedy, 'RowReveal-v0', split='val').mean_reward:.1f}")
