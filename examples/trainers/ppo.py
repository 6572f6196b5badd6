"""Stable-Baselines3 PPO as it comes, and with the few changes that pixel steps need.

python ppo.py rows | pixels | pixels-fixed
"""

import sys

import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from revealgym.benchmarks import evaluate
from revealgym.sb3 import make_vec_env

variant = sys.argv[1]
env_id = "RowReveal-v0" if variant == "rows" else "PixelReveal-v0"
if variant == "pixels-fixed":
    venv = VecNormalize(make_vec_env(env_id, n_envs=256), norm_obs=False, gamma=1)
    model = PPO(
        "MlpPolicy", venv, gamma=1, n_steps=128, batch_size=2048, n_epochs=4,
        learning_rate=lambda remaining: 3e-3 * max(remaining, 0), seed=0,
    )  # fmt: skip
    model.policy.action_net.bias.data[1] = -5  # start by waiting
    model.learn(8_000_000)
else:
    model = PPO("MlpPolicy", gym.make(env_id), seed=0).learn(200_000)

result = evaluate(model, env_id)
print(f"reward {result.mean_reward:.1f}, pixels seen {result.mean_revealed:.1f}")
