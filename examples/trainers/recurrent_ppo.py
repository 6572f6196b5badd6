"""RecurrentPPO from sb3-contrib. The harness carries its state, and resets it for each episode."""

from sb3_contrib import RecurrentPPO
from stable_baselines3.common.vec_env import VecNormalize

import revealgym as rg
from revealgym.sb3 import make_vec_env

venv = VecNormalize(make_vec_env("RowReveal-v0", n_envs=32), norm_obs=False, gamma=1)
model = RecurrentPPO(
    "MlpLstmPolicy", venv, gamma=1, n_steps=32, batch_size=256, n_epochs=4, learning_rate=1e-3,
    policy_kwargs={"lstm_hidden_size": 32}, seed=0,
)  # fmt: skip
model.learn(60_000).save("out/recurrent.zip")
print(f"reward {rg.evaluate(model, 'RowReveal-v0', split='val').mean_reward:.1f}")
