"""MaskablePPO from sb3-contrib picks patches. The masks keep it from asking for one twice."""

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import revealgym as rg
from revealgym.sb3 import make_vec_env

torch.set_num_threads(1)
venv = VecNormalize(make_vec_env("PatchReveal-v0", n_envs=128), norm_obs=False, gamma=1)
model = MaskablePPO(
    "MlpPolicy", venv, gamma=1, gae_lambda=0.8, n_steps=32, batch_size=1024, n_epochs=3,
    learning_rate=3e-3, seed=0,
)  # fmt: skip
model.policy.action_net.bias.data[rg.COMMIT] = 2  # start by committing after about seven patches
model.learn(200_000)
print(f"reward {rg.evaluate(model, 'PatchReveal-v0', split='val').mean_reward:.1f}")
