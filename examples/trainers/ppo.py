"""Untouched Stable-Baselines3 PPO on rows, or the few changes that pixel steps need.

python ppo.py rows [SEED] | python ppo.py pixels [SEED]
"""

import sys

import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from revealgym.benchmarks import evaluate
from revealgym.sb3 import make_vec_env

unit, seed = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 0
if unit == "rows":
    env_id = "RowReveal-v0"
    model = PPO("MlpPolicy", gym.make(env_id), seed=seed).learn(200_000)
else:
    env_id = "PixelReveal-v0"
    venv = VecNormalize(make_vec_env(env_id, n_envs=256), norm_obs=False, gamma=1)
    model = PPO(
        "MlpPolicy", venv, gamma=1, n_steps=128, batch_size=2048, n_epochs=4,
        learning_rate=lambda remaining: 3e-3 * max(remaining, 0), seed=seed,
    )  # fmt: skip
    model.policy.action_net.bias.data[1] = -5  # start by waiting
    model.learn(6_000_000)

result = evaluate(model, env_id)
print(f"reward {result.mean_reward:.1f}, pixels seen {result.mean_revealed:.1f}")
