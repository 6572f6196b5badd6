"""Stable-Baselines3 PPO as it comes, and with the few changes that suit pixel steps."""

import argparse

import gymnasium as gym
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from revealgym.benchmarks import evaluate
from revealgym.sb3 import make_vec_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("variant", choices=["rows", "pixels", "pixels-tuned"])
parser.add_argument("classifier", nargs="?", default="causal")
flags = parser.parse_args()
env_id = "RowReveal-v0" if flags.variant == "rows" else "PixelReveal-v0"
torch.set_num_threads(1)  # more threads do not help so small a network

if flags.variant == "pixels-tuned":
    venv = make_vec_env(env_id, n_envs=256, pixels_per_step=9, classifier=flags.classifier)
    model = PPO(
        "MlpPolicy", VecNormalize(venv, norm_obs=False, gamma=1), gamma=1, gae_lambda=0.9,
        n_steps=64, batch_size=2048, n_epochs=4,
        learning_rate=lambda remaining: 3e-3 * max(remaining, 0), seed=0,
    )  # fmt: skip
    model.policy.action_net.bias.data[1] = -2.5  # start by waiting
    model.learn(3_000_000)
else:
    model = PPO("MlpPolicy", gym.make(env_id, classifier=flags.classifier), seed=0).learn(200_000)

result = evaluate(model, env_id, classifier=flags.classifier)
print(f"reward {result.mean_reward:.1f}, pixels seen {result.mean_revealed:.1f}")
