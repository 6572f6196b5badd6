"""Make the reference curves that ship, or compare settings for them on "val".

Finished runs in out/tasks are not repeated.
"""

import argparse
import itertools
import shutil
from pathlib import Path

import joblib
import pandas as pd
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

import revealgym as rg
from revealgym.policies.agents import AgentConfig
from revealgym.sb3 import make_vec_env

ROOT = Path(__file__).parent.parent
WORK = ROOT / "out" / "tasks"
SEEDS = (0, 1, 2)
PPO_BASE = {"n_envs": 64, "n_steps": 64, "batch_size": 512, "n_epochs": 4, "learning_rate": 1e-3}
PPO_WARY = PPO_BASE | {"gamma": 1.0, "ent_coef": 0.03}
DQN_BASE = {
    "n_envs": 64,
    "batch_size": 256,
    "learning_rate": 1e-3,
    "gamma": 1.0,
    "train_freq": 2,
    "buffer_size": 100_000,
    "learning_starts": 1000,
    "target_update_interval": 5000,
    "exploration_final_eps": 0.01,
}
SETTINGS = {
    "ppo-a": PPO_BASE,
    "ppo-b": PPO_WARY,
    "ppo-c": PPO_WARY | {"norm_obs": True},
    "ppo-d": PPO_WARY | {"norm_obs": True, "ent_coef": 0.1},
    "ppo-e": PPO_WARY | {"norm_obs": True, "norm_reward": False},
    "ppo-f": {"n_envs": 8, "n_steps": 256, "batch_size": 256, "norm_reward": False},
    "ppo-g": PPO_WARY | {"norm_obs": True, "n_envs": 16, "n_steps": 128, "ent_coef": 0.3},
    "dqn-a": DQN_BASE,
    "dqn-b": DQN_BASE | {"n_steps": 3},
    "dqn-c": DQN_BASE | {"n_steps": 3, "norm_obs": True},
    "dqn-d": DQN_BASE | {"norm_obs": True, "learning_rate": 5e-4, "target_update_interval": 2000},
}
REFERENCES = {"train_agent": "train_agent", "SB3 PPO": "ppo-d", "SB3 DQN": "dqn-c"}


def run(method: str, task: str, seed: int, split: str, budget: int) -> None:
    torch.set_num_threads(1)
    card = rg.Scorecard(WORK / split / method, split)
    if (card.table.query("task == @task and seed == @seed")["steps"] >= budget).any():
        return
    if method == "train_agent":
        folder = WORK / split / "agents" / f"{task}-{seed}"
        shutil.rmtree(folder, ignore_errors=True)
        rg.train_agent(folder, rg.make_game(task), AgentConfig(seed=seed), scorecard=card)
        return
    settings = dict(SETTINGS[method])
    venv = make_vec_env(task, settings.pop("n_envs"))
    norm_obs = settings.pop("norm_obs", False)
    venv = VecNormalize(venv, norm_obs=norm_obs, norm_reward=settings.pop("norm_reward", True))
    model = (PPO if method.startswith("ppo") else DQN)("MlpPolicy", venv, seed=seed, **settings)
    due = [steps for steps in card.checkpoints if steps < budget and split == "test"]

    def record(*_: object) -> bool:
        """One call of `learn` keeps DQN's schedule of exploration whole."""
        if due and model.num_timesteps >= due[0]:
            card.add(task, model, seed=seed, steps=due.pop(0))
        return True

    model.learn(budget, record)
    card.add(task, model, seed=seed, steps=model.num_timesteps)


def ship() -> None:
    cards = {name: rg.Scorecard(WORK / "test" / method) for name, method in REFERENCES.items()}
    if all(card.summary.loc["all", "seeds"] == len(SEEDS) for card in cards.values()):
        tables = {name: card.table.drop(columns="score") for name, card in cards.items()}
        table = pd.concat(tables, names=["method", "row"]).droplevel("row")
        table.to_csv(ROOT / "benchmarks/scorecards/references.csv", float_format="%.6g")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="*", default=list(REFERENCES.values()))
    parser.add_argument("--tasks", nargs="*", default=rg.TASKS)
    parser.add_argument("--seeds", nargs="*", type=int, default=SEEDS)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--steps", type=int, default=rg.Scorecard.checkpoints[-1])
    parser.add_argument("--workers", type=int, default=2)
    flags = parser.parse_args()
    runs = itertools.product(flags.methods, flags.tasks, flags.seeds)
    joblib.Parallel(flags.workers)(
        joblib.delayed(run)(*each, flags.split, flags.steps) for each in runs
    )
    for method in flags.methods:
        scores = rg.Scorecard(WORK / flags.split / method, flags.split).summary["score"].dropna()
        print(method, scores.round(2).to_dict())
    if flags.split == "test":
        ship()


if __name__ == "__main__":
    main()
