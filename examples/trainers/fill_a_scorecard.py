"""Fill a scorecard in parallel: Stable-Baselines3's PPO on each task and seed.

With --ray, the same jobs run on a Ray cluster, whose machines must all see the folder.
"""

import argparse
import itertools

import joblib
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import revealgym as rg
from revealgym.sb3 import make_vec_env


def train(card: rg.Scorecard, task: str, seed: int, budget: int) -> None:
    if (card.table.query("task == @task and seed == @seed")["steps"] >= budget).any():
        return  # an earlier call finished it
    venv = VecNormalize(make_vec_env(task, n_envs=64))
    model = PPO("MlpPolicy", venv, 1e-3, n_steps=64, batch_size=512, n_epochs=4, gamma=1, seed=seed)
    for steps in card.checkpoints:
        model.learn(min(steps, budget) - model.num_timesteps, reset_num_timesteps=False)
        card.add(task, model, seed=seed, steps=model.num_timesteps)
        if steps >= budget:
            return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="out/my-ppo")
    parser.add_argument("--tasks", nargs="+", default=rg.TASKS)
    parser.add_argument("--steps", type=int, default=rg.Scorecard.checkpoints[-1])
    parser.add_argument("--ray", action="store_true")
    flags = parser.parse_args()
    if flags.ray:
        from ray.util.joblib import register_ray

        register_ray()
    card = rg.Scorecard(flags.out, split="val")
    runs = itertools.product(flags.tasks, range(3))
    with joblib.parallel_config("ray" if flags.ray else "loky", n_jobs=-1):
        joblib.Parallel()(joblib.delayed(train)(card, *run, flags.steps) for run in runs)
    print(card.summary[["steps", "score", "area"]])
