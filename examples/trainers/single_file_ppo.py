"""PPO in one file, on the native vector environment.

The manner is CleanRL's (Huang et al., 2022): all of the algorithm, to be read from top to bottom.
"""

import argparse

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import revealgym as rg

COPIES, STEPS = 125, 32  # a rollout has 4,000 steps
EPOCHS, BATCH_SIZE, LEARNING_RATE = 4, 500, 3e-3
LAMBDA, CLIP, ENTROPY_BONUS = 0.9, 0.2, 0.01

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--env-id", choices=rg.TASKS, default="RowReveal-v0")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--steps", type=int, default=rg.Scorecard.checkpoints[-1])
parser.add_argument("--split", choices=["val", "test"], default="val")
parser.add_argument("--out", default="out/single-file-ppo", help="the scorecard's folder")
flags = parser.parse_args()
card = rg.Scorecard(flags.out, flags.split)
rollouts = flags.steps // (COPIES * STEPS)


def network(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    )


torch.set_num_threads(1)
torch.manual_seed(flags.seed)
# The default mode spends a step on each reset, which would have to be kept out of the loss.
envs = gym.make_vec(flags.env_id, COPIES, autoreset_mode="SameStep")
scale = envs.unwrapped.rules.scale  # the size of a reward, such as 784
(features,) = envs.single_observation_space.shape
actor, critic = network(features, envs.single_action_space.n), network(features, 1)
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], LEARNING_RATE)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, rollouts)


@torch.no_grad()
def collect(observation: torch.Tensor) -> tuple[list[torch.Tensor], torch.Tensor]:
    """Play on from `observation`. Return the samples, and the observation to go on from."""
    steps = []
    for _ in range(STEPS):
        policy = Categorical(logits=actor(observation))
        action = policy.sample()
        following, reward, ended = map(torch.tensor, envs.step(action.numpy())[:3])
        steps.append((observation, action, policy.log_prob(action), reward.float() / scale, ended))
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


observation = torch.tensor(envs.reset(seed=flags.seed)[0])
for rollout in range(1, rollouts + 1):
    samples, observation = collect(observation)
    for _ in range(EPOCHS):
        for batch in torch.randperm(COPIES * STEPS).split(BATCH_SIZE):
            optimizer.zero_grad()
            loss(*(each[batch] for each in samples)).backward()
            optimizer.step()
    schedule.step()
    steps = rollout * COPIES * STEPS
    if rollout == rollouts or any(0 <= steps - each < COPIES * STEPS for each in card.checkpoints):
        score = card.add(flags.env_id, greedy, seed=flags.seed, steps=steps)
        print(f"score {score:.2f} after {steps:,} steps")

print(f"reward {rg.evaluate(greedy, flags.env_id, flags.split).mean_reward:.4g}")
