"""Stable-Baselines3 PPO as it comes, and with the few changes that suit each game."""

import argparse

import gymnasium as gym
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import revealgym as rg
from revealgym.sb3 import make_vec_env

IDS = {"rows": "RowReveal-v0", "pixels": "PixelReveal-v0", "patches": "PatchReveal-v0"}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("variant", choices=[*IDS, "pixels-tuned", "patches-tuned"])
parser.add_argument("classifier", nargs="?")
parser.add_argument("--split", default="test")
flags = parser.parse_args()
env_id = IDS[flags.variant.removesuffix("-tuned")]
torch.set_num_threads(1)  # more threads do not help so small a network


def falling(remaining: float) -> float:
    return 3e-3 * max(remaining, 0)


if flags.variant == "pixels-tuned":
    venv = make_vec_env(env_id, n_envs=256, pixels_per_step=9, classifier=flags.classifier)
    model = PPO(
        "MlpPolicy", VecNormalize(venv, norm_obs=False, gamma=1), gamma=1, gae_lambda=0.9,
        n_steps=64, batch_size=2048, n_epochs=4, learning_rate=falling, seed=0,
    )  # fmt: skip
    model.policy.action_net.bias.data[1] = -2.5  # start by waiting
    model.learn(3_000_000)
elif flags.variant == "patches-tuned":
    from sb3_contrib import MaskablePPO

    venv = make_vec_env(env_id, n_envs=256, classifier=flags.classifier)
    model = MaskablePPO(
        "MlpPolicy", VecNormalize(venv, norm_obs=False, gamma=1), gamma=1, gae_lambda=0.8,
        n_steps=32, batch_size=2048, n_epochs=3, learning_rate=falling, seed=0,
    )  # fmt: skip
    model.policy.action_net.bias.data[1] = 2  # start by committing after about seven patches
    model.learn(2_000_000)
else:
    model = PPO("MlpPolicy", gym.make(env_id, classifier=flags.classifier), seed=0).learn(200_000)

result = rg.evaluate(model, env_id, flags.split, classifier=flags.classifier)
print(f"reward {result.mean_reward:.1f} after {model.num_timesteps} steps")
